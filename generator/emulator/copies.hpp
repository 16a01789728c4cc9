#pragma once

#include <vector>

#include "emulator/memory.hpp"

namespace ptxdma::emulator {

/// One warp's asynchronous copies, and its lanes' mbarriers.
///
/// A copy may land at any moment until it is awaited. So it spoils its bytes when it starts and writes them
/// when it is awaited, and the race detector sees both.
class AsyncCopies {
 public:
  void start(Memory& memory, Accessor by, const WarpAccess& to, const WarpAccess& from);
  void await(Memory& memory, Accessor by, LaneMask lanes);

  void act(Memory& memory, Accessor by, ptx::Mbarrier::Action action, const WarpAccess& mbarrier,
           const Lanes<uint32_t>& bytes);
  void fence(LaneMask lanes) { unfenced_ &= ~lanes; }
  void start_bulk(Memory& memory, Accessor by, const WarpAccess& to, const WarpAccess& from,
                  const Lanes<uint32_t>& bytes, const WarpAccess& mbarrier);
  void await_bulk(Memory& memory, Accessor by, const WarpAccess& mbarrier);

  /// At the block's end. Points `culprit` at a copy that was never awaited, and throws.
  void check_finished(Accessor& culprit) const;

 private:
  struct Pending {
    WarpAccess to;
    Payload data;
    uint32_t step;
    /// The lane that started a bulk copy, which is spread over all lanes here.
    std::optional<int> bulk_lane;
  };
  struct Mbarrier {
    std::optional<uint64_t> address;
    int64_t outstanding_bytes = 0;
    bool arrived = false;
  };

  Mbarrier& own(const WarpAccess& mbarrier, int lane);

  std::vector<Pending> pending_;
  Lanes<Mbarrier> mbarriers_;
  LaneMask unfenced_ = 0;
};

}  // namespace ptxdma::emulator
