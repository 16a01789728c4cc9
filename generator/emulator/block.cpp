#include "emulator/block.hpp"

#include <fmt/format.h>

namespace ptxdma::emulator {
namespace {

/// In the order of FaultKind.
constexpr std::array kFaultNames{"race",          "deadlock", "barrier misuse", "stray access", "misaligned access",
                                 "written twice", "trap"};

std::string list_warps(WarpMask warps) {
  std::string text;
  for_each_bit(warps, [&](int warp) { text += fmt::format("{}{}", text.empty() ? "" : ", ", warp); });
  return text.empty() ? "none" : text;
}

}  // namespace

BlockRunner::BlockRunner(const DecodedProgram& program, AddressSpace& global, Scrutiny scrutiny,
                         int64_t instruction_budget)
    : program_(program),
      instruction_budget_(instruction_budget),
      warps_(program.source().block_threads / kWarp, Warp{program.make_registers()}),
      barriers_(static_cast<int>(warps_.size())),
      memory_(program, global, barriers_, scrutiny, counts_) {}

std::optional<Fault> BlockRunner::run(uint32_t block) {
  const auto warps = static_cast<int>(warps_.size());
  instruction_limit_ = counts_.instructions + instruction_budget_;
  barriers_.start_block();
  memory_.start_block();
  for (int index = 0; index < warps; ++index) {
    program_.start_warp(warps_[index].registers, block, index);
    warps_[index].paths.add({0, kAllLanes});
  }
  try {
    for (int64_t before = -1; before != counts_.instructions;) {
      before = counts_.instructions;
      for (now_.warp = 0; now_.warp < warps; ++now_.warp) run_warp();
    }
    check_barriers_drained();
    for (now_.warp = 0; now_.warp < warps; ++now_.warp) warp().copies.check_finished(now_);
  } catch (const Violation& violation) {
    const std::string lane = violation.lane ? fmt::format(", lane {}", *violation.lane) : "";
    return Fault{violation.kind, fmt::format("{} in block {}, warp {}{}, at {}: {}",
                                             kFaultNames.at(static_cast<size_t>(violation.kind)), block, now_.warp,
                                             lane, program_.quote(now_.step), violation.text)};
  }
  return std::nullopt;
}

void BlockRunner::run_warp() {
  Paths& paths = warp().paths;
  while (!paths.empty() && !barriers_.is_waiting(now_.warp)) {
    const std::optional<Path> path = paths.take();
    if (!path) {
      const Path& other = paths.all()[1];
      now_.step = paths.all()[0].step;
      throw Violation{FaultKind::barrier_misuse,
                      fmt::format("the warp has diverged: lane {} waits at {} instead", std::countr_zero(other.lanes),
                                  program_.quote(other.step)),
                      std::countr_zero(paths.all()[0].lanes)};
    }
    run_path(*path);
    if (counts_.instructions > instruction_limit_) {
      throw Violation{FaultKind::deadlock,
                      fmt::format("an endless loop: the block has run more than {} instructions", instruction_budget_),
                      std::countr_zero(path->lanes)};
    }
  }
}

void BlockRunner::run_path(Path path) {
  Warp& running = warp();
  for (const uint32_t meeting = running.paths.next_after(path.step); path.lanes != 0 && path.step != meeting;
       ++path.step) {
    const Step& step = program_.steps()[path.step];
    const LaneMask lanes = guarded(step, path.lanes);
    now_.step = path.step;
    if (step.converges && lanes != 0) {
      // Lanes in a branch that is placed out of line have yet to come back.
      if (!running.paths.empty()) return running.paths.add({path.step, path.lanes, true});
      check_converged(step, path, lanes);
    }
    ++counts_.instructions;
    if (lanes == 0) continue;
    if (step.arithmetic) {
      step.arithmetic(running.registers, step.operands, lanes);
    } else {
      path.lanes = execute(step, path, lanes);
    }
  }
  running.paths.add({path.step, path.lanes});
}

LaneMask BlockRunner::guarded(const Step& step, LaneMask lanes) const {
  const std::optional<ptx::Guard>& guard = step.instruction->guard;
  if (!guard) return lanes;
  const LaneMask holds = true_lanes(warp().registers.read<uint32_t>(guard->predicate.id));
  return lanes & (guard->negated ? ~holds : holds);
}

void BlockRunner::check_converged(const Step& step, Path path, LaneMask lanes) const {
  // A vote does without lanes that have exited.
  const LaneMask missing = (step.arithmetic ? path.lanes : kAllLanes) & ~lanes;
  if (missing == 0) return;
  throw Violation{FaultKind::barrier_misuse,
                  fmt::format("the warp has diverged: only lanes {:#010x} take part, and this one {}", lanes,
                              path.lanes >> std::countr_zero(missing) & 1 ? "is guarded off" : "has exited"),
                  std::countr_zero(missing)};
}

LaneMask BlockRunner::execute(const Step& step, Path path, LaneMask lanes) {
  LaneMask onward = path.lanes;
  const auto yield = [&](LaneMask falling_through) {
    warp().paths.add({path.step + 1, falling_through});
    onward = 0;
  };
  std::visit(
      ptx::Overloaded{
          [&](const ptx::Load& operation) { load(operation, lanes); },
          [&](const ptx::Store& operation) { store(operation, lanes); },
          [&](const ptx::Prefetch& operation) { memory_.prefetch(locate(operation.address, 1, lanes)); },
          [&](const ptx::Exchange& operation) { exchange(operation, step.operands.args[0], lanes); },
          [&](const ptx::AsyncCopy& copy) {
            warp().copies.start(memory_, now_, locate(copy.address, copy.bytes, lanes),
                                locate(copy.source, copy.bytes, lanes));
          },
          [&](const ptx::AwaitCopies&) { warp().copies.await(memory_, now_, lanes); },
          [&](const ptx::BulkCopy& copy) {
            warp().copies.start_bulk(memory_, now_, locate(copy.address, 16, lanes), locate(copy.source, 16, lanes),
                                     warp().registers.read<uint32_t>(copy.bytes.id), locate(copy.mbarrier, 8, lanes));
          },
          [&](const ptx::Mbarrier& mbarrier) {
            warp().copies.act(memory_, now_, mbarrier.action, locate(mbarrier.address, 8, lanes),
                              warp().registers.read<uint32_t>(step.operands.args[0]));
          },
          [&](const ptx::TestMbarrier& operation) { test(operation, lanes); },
          [&](const ptx::ProxyFence&) { warp().copies.fence(lanes); },
          [&](const ptx::Barrier& barrier) {
            barriers_.arrive(now_.warp, barrier);
            warp().arrivals[barrier.id] = path.step;
            yield(lanes);
          },
          [&](const ptx::Branch&) {
            warp().paths.add({step.target, lanes});
            yield(path.lanes & ~lanes);
          },
          [&](const ptx::Exit&) { onward &= ~lanes; },
          [&](const ptx::Trap&) { throw Violation{FaultKind::trap, "the kernel aborts", std::countr_zero(lanes)}; },
          // The rest are arithmetic, or are not steps.
          [](const auto&) {},
      },
      step.instruction->operation);
  return onward;
}

/// Called once no warp can run.
void BlockRunner::check_barriers_drained() {
  const std::vector<Barriers::Pending> pending = barriers_.pending();
  if (pending.empty()) return;
  std::string text;
  WarpMask waiting = 0;
  for (const Barriers::Pending& barrier : pending) {
    text += fmt::format("barrier {} has {} of {} threads (warps {}); ", barrier.id,
                        std::popcount(barrier.arrived) * kWarp, barrier.threads, list_warps(barrier.arrived));
    waiting |= barrier.waiting;
  }
  const auto& culprit =
      *std::ranges::find_if(pending, [&](const auto& barrier) { return !waiting || barrier.waiting; });
  now_.warp = std::countr_zero(waiting ? culprit.waiting : culprit.arrived);
  now_.step = warp().arrivals[culprit.id];
  if (!waiting) throw Violation{FaultKind::barrier_misuse, text + "the block ends with these arrivals pending"};
  const WarpMask all = ~WarpMask{0} >> (kWarp - warps_.size());
  throw Violation{FaultKind::deadlock, text + "warps that have exited: " + list_warps(all & ~waiting)};
}

WarpAccess BlockRunner::locate(const ptx::Address& address, int bytes, LaneMask lanes) const {
  WarpAccess access;
  access.lanes = lanes;
  access.bytes = bytes;
  const auto add_offset = [&]<class T>(const Lanes<T>& bases) {
    for (int lane = 0; lane < kWarp; ++lane) access.addresses[lane] = bases[lane] + static_cast<T>(address.offset);
  };
  if (address.space == ptx::Space::global) {
    add_offset(warp().registers.read<uint64_t>(address.base.id));
  } else {
    add_offset(warp().registers.read<uint32_t>(address.base.id));
  }
  return access;
}

void BlockRunner::load(const ptx::Load& load, LaneMask lanes) {
  Payload data{};
  memory_.load(load.address.space, locate(load.address, load.bytes, lanes), now_, data);
  if (is_wide(load.data[0])) {
    Lanes<uint64_t> values;
    for (int lane = 0; lane < kWarp; ++lane) values[lane] = uint64_t{data[lane][1]} << 32 | data[lane][0];
    return warp().registers.write(load.data[0].id, lanes, values);
  }
  for (size_t word = 0; word < load.data.size(); ++word) {
    Lanes<uint32_t> values;
    for (int lane = 0; lane < kWarp; ++lane) values[lane] = data[lane][word];
    warp().registers.write(load.data[word].id, lanes, values);
  }
}

void BlockRunner::store(const ptx::Store& store, LaneMask lanes) {
  Payload data;
  if (is_wide(store.data[0])) {
    const Lanes<uint64_t>& values = warp().registers.read<uint64_t>(store.data[0].id);
    for (int lane = 0; lane < kWarp; ++lane) {
      data[lane] = {static_cast<uint32_t>(values[lane]), static_cast<uint32_t>(values[lane] >> 32)};
    }
  } else {
    for (size_t word = 0; word < store.data.size(); ++word) {
      const Lanes<uint32_t>& values = warp().registers.read<uint32_t>(store.data[word].id);
      for (int lane = 0; lane < kWarp; ++lane) data[lane][word] = values[lane];
    }
  }
  memory_.store(store.address.space, locate(store.address, store.bytes, lanes), now_, data);
}

void BlockRunner::test(const ptx::TestMbarrier& test, LaneMask lanes) {
  warp().copies.await_bulk(memory_, now_, locate(test.address, 8, lanes));
  Lanes<uint32_t> done;
  done.fill(1);
  warp().registers.write(test.result.id, lanes, done);
}

void BlockRunner::exchange(const ptx::Exchange& exchange, Slot value, LaneMask lanes) {
  Lanes<uint32_t> words = warp().registers.read<uint32_t>(value);
  memory_.exchange(locate(exchange.address, sizeof(uint32_t), lanes), words);
  warp().registers.write(exchange.result.id, lanes, words);
}

}  // namespace ptxdma::emulator
