#include "feed/stand_in.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "feed/phases.hpp"
#include "feed/tile_dump.hpp"
#include "lower/sweep.hpp"
#include "ptx/passes.hpp"
#include "ptxdma/errors.hpp"
#include "spec/footprints.hpp"

namespace ptxdma::feed {
namespace {

using lower::Condition;
using lower::Value;
using ptx::Space;

/// Enough for every stage to be refilled, and the first of them twice.
int64_t turns_per_block(const FeedPlan& plan) { return plan.refills ? 2 * plan.team.stages + 1 : plan.team.stages; }

class StandIn {
 public:
  StandIn(ptx::Program& program, const Signature& signature, const FeedPlan& plan, const TileDump& dump)
      : builder_(program), signature_(signature), plan_(plan), team_(plan.team), dump_(dump), ports_(builder_, plan) {
    thread_ = builder_.special(ptx::Special::thread, {0, program.block_threads - 1}, "thread");
    const int64_t most = turns_per_block(plan);
    first_ = builder_.special(ptx::Special::block, {0, ceil_div(dump.tiles(), most) - 1}, "block") * most;
    turns_ = builder_.min(Value(dump.tiles()) - first_, most);
    dump_address_ = lower::Arguments(builder_, signature)[kShared];
    const ptx::Reg shared = builder_.fresh(ptx::Type::b32, "shared");
    builder_.emit(ptx::AddressOf{shared});
    shared_ = builder_.value(shared, {0, 1 << 20}, 128);
  }

  void write() {
    if (!team_.specialized) return do_both();
    builder_.choose(
        builder_.less(thread_, team_.consumer_threads()), "dma_warps", [&] { compute(); }, [&] { serve(); });
  }

 private:
  bool loads() const { return plan_.feed->loads(); }
  Value stage(const Value& turn) { return shared_ + builder_.remainder(turn, team_.stages) * plan_.stage_bytes; }

  /// Row-major, so the last digit is the fastest.
  std::vector<Value> digits(const Value& number, const std::vector<int64_t>& radices) {
    std::vector<Value> result = lower::digits_of(builder_, number, {radices.rbegin(), radices.rend()});
    std::ranges::reverse(result);
    return result;
  }

  void run(Phase phase, const Value& turn, const Value& thread) {
    builder_.when(builder_.less(turn, turns_), "phase", [&] {
      const auto set = [&](ptx::Reg port, const Value& value) {
        builder_.emit(ptx::Compute{ptx::Op::mov, port, {builder_.operand(value, builder_.type_of(port))}});
      };
      const Feed& feed = *plan_.feed;
      const std::vector<Value> tile = digits(first_ + turn, dump_.counts);
      for (int k = 0; k < feed.rank(); ++k) set(ports_.origin[k], tile[k] * feed.tile[k] - feed.stream(k).before);
      set(ports_.thread, thread);
      set(ports_.stage, stage(turn));
      emit_phase(builder_, signature_, plan_, phase, ports_);
    });
  }

  /// The emulator has no groups of copies, so each tile's are awaited at once.
  void move_tile(const Value& turn, const Value& thread) {
    run(Phase::finish, turn, thread);
    if (team_.engine != Engine::ldg) builder_.emit(ptx::AwaitCopies{});
    run(Phase::await, turn, thread);
  }

  void copy_tile(const Value& turn) {
    const Feed& feed = *plan_.feed;
    const int bytes = feed.transfer.element_bytes;
    const Value thread = builder_.assume(thread_, {0, team_.consumer_threads() - 1});
    builder_.loop(thread, dump_.cells_per_tile(), team_.consumer_threads(), "cell", [&](const Value& cell) {
      const std::vector<Value> at = digits(cell, dump_.extents);
      Value slot = plan_.origin_cell();
      for (int k = 0; k < feed.rank(); ++k) slot += (at[k] - feed.surround(k).before) * plan_.pitch[k];
      const ptx::Address shared = builder_.address(Space::shared, stage(turn) + slot * bytes);
      const ptx::Address global =
          builder_.address(Space::global, dump_address_ + ((first_ + turn) * dump_.cells_per_tile() + cell) * bytes);
      const lower::Words data = lower::registers_for(builder_, bytes, "cell");
      builder_.emit(ptx::Load{data, loads() ? shared : global, bytes});
      builder_.emit(ptx::Store{data, loads() ? global : shared, bytes});
    });
  }

  void signal(const Value& turn, bool full, bool waits, const Condition& when) {
    const Value number = builder_.remainder(turn, team_.stages);
    for (int k = 0; k < team_.stages; ++k) {
      builder_.emit(ptx::Barrier{1 + k + (full ? 0 : team_.stages), team_.block_threads(), waits},
                    builder_.both(when, builder_.equal(number, k)));
    }
  }

  void holding_stage(const Value& turn, bool writer, const std::function<void()>& work) {
    signal(turn, !writer, true, writer ? builder_.at_most(team_.stages, turn) : true);
    work();
    signal(turn, writer, false, writer ? true : builder_.less(turn + team_.stages, turns_));
  }

  void compute() {
    builder_.loop(0, turns_, 1, "turn",
                  [&](const Value& turn) { holding_stage(turn, !loads(), [&] { copy_tile(turn); }); });
  }

  void serve() {
    const Value own = builder_.assume(thread_ - team_.consumer_threads(), {0, plan_.groups * team_.dma_threads() - 1});
    const Value group = builder_.divide(own, team_.dma_threads());
    const Value thread = own - group * team_.dma_threads();
    run(Phase::start, group, thread);
    builder_.loop(group, turns_, plan_.groups, "turn", [&](const Value& turn) {
      holding_stage(turn, loads(), [&] { move_tile(turn, thread); });
      run(Phase::start, turn + plan_.groups, thread);
    });
  }

  void do_both() {
    const ptx::Barrier sync{1, team_.consumer_threads()};
    run(Phase::start, 0, thread_);
    builder_.loop(0, turns_, 1, "turn", [&](const Value& turn) {
      if (team_.stages == 1) builder_.emit(sync, builder_.less(0, turn));
      loads() ? move_tile(turn, thread_) : copy_tile(turn);
      builder_.emit(sync);
      run(Phase::start, turn + 1, thread_);
      loads() ? copy_tile(turn) : move_tile(turn, thread_);
    });
  }

  lower::Builder builder_;
  const Signature& signature_;
  const FeedPlan& plan_;
  const plan::Team& team_;
  const TileDump& dump_;
  Ports ports_;
  Value thread_;
  Value first_;
  Value turns_;
  Value dump_address_;
  Value shared_;
};

/// The dump is one more buffer, and the kernel may touch nothing but it and the feed's own view.
Signature stand_in_signature(Signature signature, const Feed& feed, int64_t dump_bytes) {
  const std::string name(kShared);
  signature.buffers.push_back({name, feed.transfer.element_bytes, !feed.loads(), feed.loads()});
  signature.footprints = footprints_of(feed.transfer, feed.path);
  signature.footprints.push_back(
      {.path = feed.path, .buffer = name, .written = feed.loads(), .axes = {{dump_bytes, 1}}});
  return signature;
}

}  // namespace

Spec as_moves(const FeedSpec& spec) {
  Spec moves{.name = spec.name, .signature = spec.signature};
  moves.signature.buffers.push_back({std::string(kShared)});
  for (const Feed& feed : spec.feeds) {
    Transfer& transfer = moves.transfers.emplace_back(feed.transfer);
    (feed.loads() ? transfer.dst : transfer.src).strides.resize(feed.rank());
  }
  return moves;
}

Emulation check_feed(const FeedSpec& spec, const FeedPlan& plan, const SizeValues& sizes, Buffers before,
                     const std::vector<int>& misalignments) {
  const TileDump dump(plan, sizes);
  if (dump.tiles() == 0) return {};
  const Manifest manifest{.entry = spec.name,
                          .signature = stand_in_signature(spec.signature, *plan.feed, dump.bytes()),
                          .grid = {{{{dump.tiles(), 1}}, turns_per_block(plan)}},
                          .block_threads = plan.team.consumer_threads() + plan.groups * plan.team.dma_threads(),
                          .shared_bytes = static_cast<int>(plan.stage_bytes * plan.team.stages)};
  ptx::Program program = empty_program(spec.name, manifest.signature, manifest.block_threads, manifest.shared_bytes);
  StandIn(program, manifest.signature, plan, dump).write();
  ptx::remove_dead_code(program);

  std::vector<std::byte> tiles(dump.bytes());
  std::ranges::generate(tiles, [random = std::minstd_rand()]() mutable { return static_cast<std::byte>(random()); });
  Buffers after = before;
  HostBuffers buffers = spans_of(after);
  buffers.emplace_back(tiles);
  Emulation emulation = emulate(program, manifest, sizes, buffers, {.misalignments = misalignments});
  if (emulation.fault)
    throw RunError(fmt::format("feed {} is at fault: {}", plan.feed->name, emulation.fault->message));
  if (const auto differences = dump.compare(spec.signature, spans_of(before), spans_of(after), tiles);
      !differences.empty()) {
    throw RunError(
        fmt::format("feed {} differs from the reference:\n  {}", plan.feed->name, fmt::join(differences, "\n  ")));
  }
  return emulation;
}

}  // namespace ptxdma::feed
