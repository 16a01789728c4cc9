#include "feed/phases.hpp"

#include <fmt/format.h>

#include "lower/bulk_copies.hpp"
#include "lower/load_pass.hpp"
#include "lower/store_pass.hpp"

namespace ptxdma::feed {
namespace {

using lower::Builder;
using lower::Condition;
using lower::Value;

class PhaseWriter {
 public:
  PhaseWriter(Builder& builder, const Signature& signature, const FeedPlan& plan, Phase phase, const Ports& ports)
      : builder_(builder),
        arguments_(builder, signature),
        plan_(plan),
        phase_(phase),
        data_(ports.data),
        crew_{builder.value(ports.thread, {0, plan.team.dma_threads() - 1}), plan.team.dma_threads()},
        stage_(builder.value(ports.stage, {0, 1 << 20}, kVector)),
        first_{0} {
    for (int k = plan.feed->rank() - 1; k >= 0; --k) {
      const auto [before, after] = plan.feed->stream(k);
      const int64_t most = builder.range(arguments_.count(plan.feed->transfer.shape[k], 1)).high - 1 + after;
      const Value origin = builder.named(builder.value(ports.origin[k], {-before, most}), "origin");
      first_.push_back(origin + plan.shift[k] - plan.lead[k]);
    }
  }

  void write(size_t from_version = 0) const {
    const plan::BoxPlan& version = plan_.versions[from_version];
    if (phase_ == Phase::await) {
      return builder_.when(allows(version), "await",
                           [&] { lower::await_rows_in_bulk(builder_, version, crew_, stage_); });
    }
    if (&version == &plan_.versions.back()) return write_version(version);
    builder_.choose(allows(version), "narrower", [&] { write_version(version); }, [&] { write(from_version + 1); });
  }

 private:
  /// Whether every access of the version is aligned, and none straddles an end of the array's rows.
  Condition allows(const plan::BoxPlan& version) const {
    const int width = version.layout.granule;
    const Transfer& array = *plan_.array;
    const View& view = plan_.feed->loads() ? array.src : array.dst;
    const int element = array.element_bytes;
    const Value& first = first_[1];
    const auto excess = [&](const Value& cells) { return builder_.remainder(cells * element, width); };
    Value misalignment =
        builder_.remainder(arguments_[view.buffer] + (arguments_.evaluate(view.offset) + first) * element, width);
    for (size_t k = 0; k + 1 < view.strides.size(); ++k) misalignment += excess(arguments_.evaluate(view.strides[k]));

    const Value row = arguments_.count(array.shape.back(), 1);
    Condition whole = builder_.within(first, 0, row - plan_.held.back() + 1);
    if (version.box->axes[1].padded || !plan_.feed->loads()) {
      const Value before = excess(first);
      whole = builder_.either(whole, builder_.equal(before + excess(row), 0));
    }
    return builder_.named(builder_.both(whole, builder_.equal(misalignment, 0)), "aligned");
  }

  void write_version(const plan::BoxPlan& version) const {
    builder_.comment(fmt::format("---- {} bytes at a time ----", version.layout.granule));
    const lower::TileMap tile(builder_, arguments_, version, first_);
    if (!plan_.feed->loads()) {
      const lower::Storer storer(tile, plan_.team, crew_);
      storer.store(stage_);
      return storer.report();
    }
    const bool early = loads_early(version);
    const lower::Loader loader(builder_, version, plan_.team, crew_, early ? data_ : lower::Words());
    if (early == (phase_ == Phase::start)) loader.issue(tile);
    // With no halo along its rows, the loader has no use for the barrier.
    if (phase_ == Phase::finish) loader.commit(tile, stage_, 0);
  }

  Builder& builder_;
  lower::Arguments arguments_;
  const FeedPlan& plan_;
  Phase phase_;
  lower::Words data_;
  lower::Crew crew_;
  Value stage_;
  /// The array's coordinates of the stage's first cell, in the order of a box's axes.
  lower::Position first_;
};

}  // namespace

Ports::Ports(Builder& builder, const FeedPlan& plan)
    : thread(builder.fresh(ptx::Type::b32, "thread")),
      stage(builder.fresh(ptx::Type::b32, "stage")),
      data(lower::registers_for(builder, 4 * plan.words, "data")) {
  for (int k = 0; k < plan.feed->rank(); ++k) origin.push_back(builder.fresh(ptx::Type::b64, "origin"));
}

void emit_phase(Builder& builder, const Signature& signature, const FeedPlan& plan, Phase phase, const Ports& ports) {
  if (phase == Phase::start && plan.words == 0) return;
  if (phase == Phase::await && plan.team.engine != Engine::bulk) return;
  std::vector<ptx::Instruction>& code = builder.program().code;
  const size_t begin = code.size();
  builder.scope([&] { PhaseWriter(builder, signature, plan, phase, ports).write(); });
  for (size_t at = begin; at < code.size() && plan.coherent; ++at) {
    if (auto* load = std::get_if<ptx::Load>(&code[at].operation)) load->non_coherent = false;
  }
}

ptx::Program empty_program(const std::string& entry, const Signature& signature, int threads, int64_t shared_bytes) {
  ptx::Program program{.entry = entry, .block_threads = threads, .shared_bytes = static_cast<int>(shared_bytes)};
  for (const BufferParam& buffer : signature.buffers) program.params.push_back(buffer.name);
  for (const SizeParam& size : signature.sizes) program.params.push_back(size.name);
  if (!signature.index_sites.empty()) program.globals.push_back({std::string(kStatusSymbol), {}, true});
  return program;
}

}  // namespace ptxdma::feed
