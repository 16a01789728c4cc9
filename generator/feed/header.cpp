#include "feed/header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "feed/inline_ptx.hpp"
#include "plan/engines.hpp"

namespace ptxdma::feed {
namespace {

constexpr std::string_view kDeviceLibrary =
#include "feed/device.cuh.inc"
    ;

/// Floats below 32 bits are bare bits, since their types would need an include.
std::string_view type_of(std::string_view dtype) {
  static const std::map<std::string_view, std::string_view> types{{"bool", "bool"},
                                                                  {"u8", "unsigned char"},
                                                                  {"i8", "signed char"},
                                                                  {"f8", "unsigned char"},
                                                                  {"u16", "unsigned short"},
                                                                  {"i16", "short"},
                                                                  {"f16", "unsigned short"},
                                                                  {"bf16", "unsigned short"},
                                                                  {"u32", "unsigned"},
                                                                  {"i32", "int"},
                                                                  {"u64", "unsigned long long"},
                                                                  {"i64", "long long"},
                                                                  {"f32", "float"},
                                                                  {"f64", "double"},
                                                                  {"c64", "float2"},
                                                                  {"c128", "double2"}};
  return types.at(dtype);
}

/// A buffer has the type of its first use.
std::string_view type_in(const FeedSpec& spec, const std::string& buffer) {
  for (const Feed& feed : spec.feeds) {
    const View& view = feed.view();
    if (view.buffer == buffer) return type_of(feed.transfer.dtype);
    if (view.index && view.index->buffer == buffer) {
      return type_of(std::array{"i32", "u32", "i64"}[static_cast<size_t>(view.index->dtype)]);
    }
  }
  return type_of(std::ranges::find(spec.kernel->params, buffer, &KernelParam::buffer)->dtype);
}

struct Parameter {
  std::string type;
  std::string name;
};

std::vector<Parameter> parameters(const FeedSpec& spec) {
  std::vector<Parameter> all;
  for (const BufferParam& buffer : spec.signature.buffers) {
    all.push_back({fmt::format("{}{}*", buffer.written ? "" : "const ", type_in(spec, buffer.name)),
                   pointer_member(buffer.name)});
  }
  for (const SizeParam& size : spec.signature.sizes) all.push_back({"long long", size_member(size.name)});
  return all;
}

std::string expression(const Polynomial& value) {
  std::vector<std::string> terms;
  for (const auto& [monomial, factor] : value.terms()) {
    std::string& term = terms.emplace_back(fmt::format("{}LL", factor));
    for (const std::string& size : monomial) term += " * arguments." + size_member(size);
  }
  return terms.empty() ? "0" : fmt::format("{}", fmt::join(terms, " + "));
}

std::string constant(std::string_view name, int64_t value) {
  return fmt::format("  static constexpr int {} = {};\n", name, value);
}

std::string flag(std::string_view name, bool value) {
  return fmt::format("  static constexpr bool {} = {};\n", name, value);
}

std::string per_axis(std::string_view name, const auto& values) {
  return fmt::format("  __host__ __device__ static constexpr int {}(int axis) {{ return device::nth<{}>(axis); }}\n",
                     name, fmt::join(values, ", "));
}

std::string place_in_loop(const FeedPlan& plan, const Loop& loop) {
  const Feed& feed = *plan.feed;
  const Halo::Radius stream = feed.stream(feed.streamed_axis.value_or(0));
  return "\n  // Its place in the loop.\n" + per_axis("loop_axis", feed.axes) +
         flag("walks", std::ranges::contains(feed.axes, loop.walked.value_or(-1))) + flag("refills", plan.refills) +
         constant("steps_before", stream.before) + constant("steps_after", stream.after) +
         constant("loop_thread", plan.first_thread) + constant("loop_barrier", plan.first_barrier) +
         constant("loop_offset", plan.shared_offset);
}

std::string feed_struct(const FeedSpec& spec, const Plan& whole, const FeedPlan& plan) {
  const Feed& feed = *plan.feed;
  std::vector<int64_t> before;
  std::vector<int64_t> after;
  for (int k = 0; k < feed.rank(); ++k) {
    before.push_back(feed.surround(k).before);
    after.push_back(feed.surround(k).after);
  }
  std::string out =
      fmt::format("struct {}_feed {{\n  using Arguments = ::{}_feeds::Arguments;\n  using Element = {};\n", feed.name,
                  spec.name, type_of(feed.transfer.dtype));
  out += constant("rank", feed.rank()) + per_axis("extent", feed.tile) + per_axis("halo_before", before) +
         per_axis("halo_after", after) + per_axis("pitch", plan.pitch) + flag("loads", feed.loads()) +
         flag("specialized", plan.team.specialized) + flag("asynchronous", plan.team.engine != Engine::ldg) +
         constant("stages", plan.team.stages) + constant("stage_bytes", plan.stage_bytes) +
         constant("origin_cell", plan.origin_cell()) + constant("compute_threads", plan.team.consumer_threads()) +
         constant("dma_threads", plan.team.dma_threads()) + constant("groups", plan.groups) +
         constant("words", plan.words);
  if (spec.loop) out += place_in_loop(plan, *spec.loop);
  if (const auto& index = feed.view().index) {
    out += fmt::format(
        "\n  __device__ static void use_indices(Arguments& arguments, decltype(Arguments::{0}) indices) {{\n"
        "    arguments.{0} = indices;\n  }}\n",
        pointer_member(index->buffer));
  }
  return out + fmt::format(R"(
  __device__ __forceinline__ static void start(const Arguments& arguments, const long long* origin, unsigned thread,
                                               unsigned* data) {{
{0}  }}

  __device__ __forceinline__ static void finish(const Arguments& arguments, const long long* origin, unsigned thread,
                                                unsigned stage, const unsigned* data) {{
{1}  }}

  __device__ __forceinline__ static void await(const Arguments& arguments, const long long* origin, unsigned thread,
                                               unsigned stage) {{
{4}  }}
}};

template <int FirstThread = {3}, int FirstBarrier = 1>
using {2}_dma = device::Dma<{2}_feed, FirstThread, FirstBarrier>;

)",
                           inline_ptx(spec, whole, plan, Phase::start), inline_ptx(spec, whole, plan, Phase::finish),
                           feed.name, plan.team.specialized ? plan.team.consumer_threads() : 0,
                           inline_ptx(spec, whole, plan, Phase::await));
}

std::string loop_structs(const FeedSpec& spec, const Plan& plan) {
  const Loop& loop = *spec.loop;
  std::string tiles;
  std::vector<std::string> feeds;
  int64_t extra_steps = 0;
  for (const Feed& feed : spec.feeds) {
    tiles += fmt::format("  device::PlacedTile<{0}_feed> {0}_tile;\n", feed.name);
    feeds.push_back(feed.name + "_feed");
    const auto [before, after] = feed.stream(feed.streamed_axis.value_or(0));
    extra_steps = std::max(extra_steps, before + after);
  }
  std::string counts;
  std::vector<int64_t> chunks;
  for (const Loop::Axis& axis : loop.axes) {
    counts += fmt::format("    if (axis == {}) return device::tiles_in({}, {});\n", chunks.size(),
                          expression(axis.extent), axis.tile);
    chunks.push_back(axis.chunk.value_or(0));
  }
  const std::string constants = constant("threads", plan.threads) +
                                constant("compute_threads", int64_t{spec.compute_warps} * kWarp) +
                                constant("shared_bytes", plan.shared_bytes) + constant("barriers", plan.barriers) +
                                constant("rank", std::ssize(loop.axes)) + constant("walked", loop.walked.value_or(-1)) +
                                constant("extra_steps", extra_steps) + per_axis("chunk", chunks);
  return fmt::format(R"(struct Step {{
{0}  /// Counts the block's steps from 0. The extra steps of a halo on the walked axis come before that.
  int number;
  bool last;
}};

struct Space {{
  using Arguments = ::{1}_feeds::Arguments;
  using Step = ::{1}_feeds::Step;
{2}  __host__ __device__ static long long tiles(const Arguments& arguments, int axis) {{
{3}    return 1;
  }}
}};

template <int FirstBarrier>
using LoopFrom = device::Loop<Space, FirstBarrier, {4}>;
using Loop = LoopFrom<1>;

)",
                     tiles, spec.name, constants, counts, fmt::join(feeds, ", "));
}

}  // namespace

std::vector<std::string> describe(const FeedSpec& spec, const Plan& plan) {
  std::vector<std::string> lines;
  for (const FeedPlan& part : plan.feeds) {
    const Feed& feed = *part.feed;
    const plan::Team& team = part.team;
    lines.push_back(fmt::format("Feed {}: {} tiles of {} {} buffer {}, in {} stage(s) of {} bytes.", feed.name,
                                feed.transfer.dtype, fmt::join(feed.tile, " x "), feed.loads() ? "from" : "to",
                                feed.view().buffer, team.stages, part.stage_bytes));
    lines.push_back(team.specialized
                        ? fmt::format("  {} group(s) of {} DMA warps move it.", part.groups, team.dma_warps)
                        : "  The compute warps move it.");
    for (const plan::BoxPlan& version : part.versions) {
      lines.push_back(fmt::format(
          "  {} {} accesses of {} bytes per thread, by {}.",
          &version == &part.versions.back() ? "Any tile:" : "Where aligned:", plan::steps_of(version.load.sweep),
          version.load.chunk, feed.loads() ? plan::name_of(version.load.engine) : "st.global"));
    }
  }
  if (spec.loop) {
    lines.push_back(fmt::format("The loop takes {} threads ({} compute), {} barriers and {} bytes of shared memory.",
                                plan.threads, spec.compute_warps * kWarp, plan.barriers, plan.shared_bytes));
  }
  return lines;
}

std::string write_header(const FeedSpec& spec, const Plan& plan, ptx::Target target) {
  std::string out = fmt::format("// {}, generated by ptxdma {} for sm_{}.\n//\n// {}\n#pragma once\n\n{}\n", spec.name,
                                PTXDMA_VERSION, target.arch, fmt::join(describe(spec, plan), "\n// "), kDeviceLibrary);
  out +=
      fmt::format("namespace {}_feeds {{\n\nnamespace device = ::ptxdma::device;\n\nstruct Arguments {{\n", spec.name);
  for (const auto& [type, name] : parameters(spec)) out += fmt::format("  {} {};\n", type, name);
  out += "};\n\n";
  for (const FeedPlan& feed : plan.feeds) out += feed_struct(spec, plan, feed);
  if (spec.loop) out += loop_structs(spec, plan);
  return out + fmt::format("}}  // namespace {}_feeds\n", spec.name);
}

std::string write_entry(const FeedSpec& spec, const Plan& plan, const std::string& source) {
  std::vector<std::string> declarations;
  std::vector<std::string> names;
  for (const auto& [type, name] : parameters(spec)) {
    declarations.push_back(type + " " + name);
    names.push_back(name);
  }
  const std::optional<int> blocks = spec.kernel->blocks_per_sm;
  return fmt::format(R"(#define PTXDMA_ENTRY
extern "C" {{ __device__ unsigned long long {0}; }}
#line 1
{1}
#include "{2}.cuh"
extern "C" __global__ void __launch_bounds__({3}{4}) {5}({6}) {{
  ::{2}_block(::{2}_feeds::Arguments{{{7}}});
}}
)",
                     kStatusSymbol, source, spec.name, plan.threads, blocks ? fmt::format(", {}", *blocks) : "", kEntry,
                     fmt::join(declarations, ", "), fmt::join(names, ", "));
}

}  // namespace ptxdma::feed
