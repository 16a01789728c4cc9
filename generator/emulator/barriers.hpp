#pragma once

#include <array>
#include <vector>

#include "emulator/lanes.hpp"
#include "ptx/program.hpp"

namespace ptxdma::emulator {

/// Bit i stands for warp i of the block.
using WarpMask = uint32_t;

/// A warp's time: it goes up by one at each barrier instruction.
using Epoch = uint32_t;

/// One block's named barriers, and the happens-before order that they create, as vector clocks.
class Barriers {
 public:
  explicit Barriers(int warps) : warps_(warps) {}

  /// Orders all that the last block did before all that this one does, so that no history needs clearing.
  void start_block();
  /// Throws a Violation for an arrival that is wrong under any order of the warps.
  void arrive(int warp, const ptx::Barrier& barrier);

  bool is_waiting(int warp) const { return waiting_ >> warp & 1; }
  Epoch epoch(int warp) const { return warps_[warp].epoch; }
  /// Whether what `earlier` did in `epoch` happens before whatever every lane of `warp` does from now on.
  bool is_ordered(int earlier, Epoch epoch, int warp) const { return warps_[warp].seen[earlier] >= epoch; }

  /// A barrier that has arrivals but has not completed.
  struct Pending {
    int id;
    int threads;
    WarpMask arrived;
    WarpMask waiting;
  };
  std::vector<Pending> pending() const;

 private:
  /// Per warp, its last epoch that lies in the past. A block has no more warps than a warp has lanes.
  using Clock = Lanes<Epoch>;

  struct Warp {
    Epoch epoch = 0;
    Clock seen{};
  };

  /// One use of a barrier, from its first arrival to its completion.
  struct Round {
    int threads = 0;
    WarpMask arrived = 0;
    WarpMask waiting = 0;
    Clock arrivals{};
    Clock seen{};
  };

  struct State {
    Round current;
    Round previous;
  };

  void check_arrival(int warp, const ptx::Barrier& barrier) const;

  std::vector<Warp> warps_;
  std::array<State, ptx::kBarrierIds> states_;
  WarpMask waiting_ = 0;
};

}  // namespace ptxdma::emulator
