#pragma once

#include <optional>
#include <vector>

#include "emulator/barriers.hpp"
#include "emulator/copies.hpp"
#include "emulator/decode.hpp"
#include "emulator/memory.hpp"
#include "emulator/paths.hpp"

namespace ptxdma::emulator {

/// Runs blocks one after another, each warp in turn until it waits or exits. After a fault it is of no further use.
class BlockRunner {
 public:
  /// A block that runs more than `instruction_budget` instructions is taken to loop for ever.
  BlockRunner(const DecodedProgram& program, AddressSpace& global, Scrutiny scrutiny, int64_t instruction_budget);
  BlockRunner(const BlockRunner&) = delete;
  BlockRunner& operator=(const BlockRunner&) = delete;

  std::optional<Fault> run(uint32_t block);

  /// Of all blocks so far.
  const Counts& counts() const { return counts_; }
  const GlobalTraffic& traffic() const { return memory_.traffic(); }

 private:
  struct Warp {
    RegisterFile registers;
    Paths paths;
    AsyncCopies copies;
    /// Per id, the step of the warp's last arrival.
    std::array<uint32_t, ptx::kBarrierIds> arrivals{};
  };

  void run_warp();
  void run_path(Path path);
  LaneMask guarded(const Step& step, LaneMask lanes) const;
  /// Returns the lanes that go on to the next step without a return to the scheduler.
  LaneMask execute(const Step& step, Path path, LaneMask lanes);
  void check_converged(const Step& step, Path path, LaneMask lanes) const;
  void check_barriers_drained();

  WarpAccess locate(const ptx::Address& address, int bytes, LaneMask lanes) const;
  bool is_wide(ptx::Reg reg) const { return program_.source().registers[reg.id].type == ptx::Type::b64; }
  void load(const ptx::Load& load, LaneMask lanes);
  void store(const ptx::Store& store, LaneMask lanes);
  void exchange(const ptx::Exchange& exchange, Slot value, LaneMask lanes);

  void test(const ptx::TestMbarrier& test, LaneMask lanes);

  Warp& warp() { return warps_[now_.warp]; }
  const Warp& warp() const { return warps_[now_.warp]; }

  const DecodedProgram& program_;
  const int64_t instruction_budget_;
  int64_t instruction_limit_ = 0;
  Counts counts_;
  std::vector<Warp> warps_;
  Barriers barriers_;
  Memory memory_;
  /// What is running, which a fault's message names.
  Accessor now_{};
};

}  // namespace ptxdma::emulator
