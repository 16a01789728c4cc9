#include "emulator/copies.hpp"

#include <fmt/format.h>

namespace ptxdma::emulator {

using Action = ptx::Mbarrier::Action;
using ptx::Space;

void AsyncCopies::start(Memory& memory, Accessor by, const WarpAccess& to, const WarpAccess& from) {
  Pending copy{.to = to, .step = by.step};
  memory.load(Space::global, from, by, copy.data);
  memory.spoil(to, by);
  pending_.push_back(copy);
}

void AsyncCopies::await(Memory& memory, Accessor by, LaneMask lanes) {
  for (Pending& copy : pending_) {
    if (copy.bulk_lane) continue;
    memory.store(Space::shared, {copy.to.lanes & lanes, copy.to.bytes, copy.to.addresses}, {by.warp, copy.step},
                 copy.data);
    copy.to.lanes &= ~lanes;
  }
  std::erase_if(pending_, [](const Pending& copy) { return copy.to.lanes == 0; });
}

AsyncCopies::Mbarrier& AsyncCopies::own(const WarpAccess& mbarrier, int lane) {
  if (mbarriers_[lane].address == mbarrier.addresses[lane]) return mbarriers_[lane];
  throw Violation{FaultKind::barrier_misuse, "this thread has not initialized that mbarrier", lane};
}

void AsyncCopies::act(Memory& memory, Accessor by, Action action, const WarpAccess& mbarrier,
                      const Lanes<uint32_t>& bytes) {
  memory.spoil(mbarrier, by);
  if (action == Action::init) unfenced_ |= mbarrier.lanes;
  for_each_bit(mbarrier.lanes, [&](int lane) {
    if (action == Action::init) mbarriers_[lane] = {mbarrier.addresses[lane]};
    Mbarrier& state = own(mbarrier, lane);
    if (action == Action::expect) state.outstanding_bytes += bytes[lane];
    if (action == Action::arrive) state.arrived = true;
    if (action == Action::invalidate) state = {};
  });
}

void AsyncCopies::start_bulk(Memory& memory, Accessor by, const WarpAccess& to, const WarpAccess& from,
                             const Lanes<uint32_t>& bytes, const WarpAccess& mbarrier) {
  for_each_bit(to.lanes, [&](int lane) {
    own(mbarrier, lane).outstanding_bytes -= bytes[lane];
    if ((unfenced_ >> lane & 1) != 0) {
      throw Violation{FaultKind::race, "no fence.proxy.async lies between the mbarrier's init and this copy", lane};
    }
    if (bytes[lane] == 0 || bytes[lane] % to.bytes != 0) {
      throw Violation{FaultKind::misaligned_access, fmt::format("{} bytes are no positive multiple of 16", bytes[lane]),
                      lane};
    }
    for (uint32_t done = 0; done < bytes[lane];) {
      WarpAccess part_to{.bytes = to.bytes};
      WarpAccess part_from = part_to;
      for (int k = 0; k < kWarp && done < bytes[lane]; ++k, done += to.bytes) {
        part_from.lanes = part_to.lanes |= LaneMask{1} << k;
        part_to.addresses[k] = to.addresses[lane] + done;
        part_from.addresses[k] = from.addresses[lane] + done;
      }
      start(memory, by, part_to, part_from);
      pending_.back().bulk_lane = lane;
    }
  });
}

void AsyncCopies::await_bulk(Memory& memory, Accessor by, const WarpAccess& mbarrier) {
  for_each_bit(mbarrier.lanes, [&](int lane) {
    const Mbarrier& state = own(mbarrier, lane);
    if (!state.arrived) throw Violation{FaultKind::deadlock, "the thread has not arrived on its mbarrier", lane};
    if (state.outstanding_bytes == 0) return;
    throw Violation{FaultKind::deadlock,
                    fmt::format("the mbarrier expects {} bytes more than were copied", state.outstanding_bytes), lane};
  });
  const auto awaited = [&](const Pending& copy) {
    return copy.bulk_lane && (mbarrier.lanes >> *copy.bulk_lane & 1) != 0;
  };
  for (const Pending& copy : pending_) {
    if (awaited(copy)) memory.store(Space::shared, copy.to, {by.warp, copy.step}, copy.data);
  }
  std::erase_if(pending_, awaited);
}

void AsyncCopies::check_finished(Accessor& culprit) const {
  if (pending_.empty()) return;
  culprit.step = pending_.front().step;
  throw Violation{FaultKind::race, "the block ends without awaiting this copy"};
}

}  // namespace ptxdma::emulator
