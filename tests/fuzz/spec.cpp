#include <algorithm>
#include <random>

#include "arithmetic.hpp"
#include "feed/header.hpp"
#include "feed/stand_in.hpp"
#include "feed/tile_dump.hpp"
#include "fuzz/targets.hpp"
#include "kernel.hpp"
#include "ptx/passes.hpp"
#include "ptxdma/arguments.hpp"
#include "spec/reader.hpp"
#include "support/feed_contents.hpp"

namespace ptxdma::fuzz {
namespace {

constexpr int64_t kMostEmulatedBytes = 1 << 17;

struct Launch {
  SizeValues sizes;
  std::vector<int> misalignments;
};

bool is_small(const Footprint& footprint, const SizeValues& sizes) {
  auto bytes = static_cast<double>(footprint.element_bytes);
  for (const Footprint::Axis& axis : footprint.axes) {
    bytes *= static_cast<double>(std::max<int64_t>(axis.extent.evaluate(sizes), 1));
  }
  return bytes <= kMostEmulatedBytes && span_of(footprint, sizes).end <= kMostEmulatedBytes;
}

/// Nothing, if the sizes that it draws are refused or would take long to emulate.
std::optional<Launch> small_launch(const Signature& signature, size_t seed) {
  std::minstd_rand random(seed);
  const auto below = [&](int limit) { return static_cast<int64_t>(random() % limit); };
  Launch launch;
  for (const SizeParam& size : signature.sizes) {
    launch.sizes[size.name] =
        round_up(std::clamp(std::min(below(70), size.typical), size.min, size.max), size.multiple_of);
  }
  for (const BufferParam& buffer : signature.buffers) {
    launch.misalignments.push_back(static_cast<int>(below(2) * below(32) * buffer.align));
  }
  if (!accepts([&] { check_sizes(signature, launch.sizes); })) return std::nullopt;
  const auto small = [&](const Footprint& footprint) { return is_small(footprint, launch.sizes); };
  return std::ranges::all_of(signature.footprints, small) ? std::optional(launch) : std::nullopt;
}

bool follow_up(const Spec& spec, ptx::Target target, size_t seed) {
  Kernel kernel;
  if (!accepts([&] {
        kernel = compile(spec, target);
        ptx::validate(kernel.program);
        ptx::print(kernel.program, target);
      })) {
    return false;
  }
  require(manifest(write_manifest(kernel.manifest)), "the runtime reads a generated manifest");

  if (const auto launch = small_launch(spec.signature, seed)) {
    Buffers before = random_buffers(spec, launch->sizes, seed);
    Buffers after = before;
    const Emulation run =
        emulate(kernel.program, kernel.manifest, launch->sizes, spans_of(after), {launch->misalignments});
    if (run.fault) throw RunError(run.fault->message);
    const auto differences =
        compare_with_reference(spec, launch->sizes, spans_of(before), spans_of(after), &run.written);
    if (!differences.empty()) throw RunError(differences.front());
  }
  return true;
}

/// NVRTC is left out, since it needs the file that the spec names.
bool follow_up(const FeedSpec& spec, ptx::Target target, size_t seed) {
  feed::Plan plan;
  if (!accepts([&] {
        plan = feed::make_plan(spec, target);
        feed::write_header(spec, plan, target);
        if (spec.kernel) feed::write_entry(spec, plan, "");
      })) {
    return false;
  }

  if (const auto launch = small_launch(spec.signature, seed)) {
    const Buffers before = testing::random_contents(spec, launch->sizes, seed);
    for (const feed::FeedPlan& part : plan.feeds) {
      if (feed::TileDump(part, launch->sizes).tiles() > kMostEmulatedBytes / part.stage_bytes) continue;
      feed::check_feed(spec, part, launch->sizes, before, launch->misalignments);
    }
  }
  return true;
}

}  // namespace

bool spec(std::string_view text) {
  AnySpec read;
  if (!accepts([&] { read = read_any_spec(text); })) return false;
  const std::vector<ptx::Target> targets = ptx::Target::all();
  const ptx::Target target = targets[text.size() % targets.size()];
  return std::visit([&](const auto& any) { return follow_up(any, target, text.size()); }, read);
}

}  // namespace ptxdma::fuzz
