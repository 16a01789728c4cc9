#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "emulator/operations.hpp"
#include "ptx/program.hpp"

namespace ptxdma::emulator {

/// The values that a launch fixes for all of its threads.
struct LaunchValues {
  std::vector<uint64_t> params;
  std::vector<uint64_t> global_addresses;
  uint32_t shared_address = 0;
  uint32_t dynamic_shared_bytes = 0;
};

/// An instruction that runs, with its look-ups done.
struct Step {
  const ptx::Instruction* instruction = nullptr;
  /// Set for all that only read and assign registers.
  Arithmetic arithmetic = nullptr;
  /// An exchange's value, or an mbarrier's bytes, is its first argument.
  Operands operands;
  /// The step that a branch goes to.
  uint32_t target = 0;
  /// Barriers and votes wait for the warp's other lanes.
  bool converges = false;
};

/// A valid program as steps, without labels and comments, and ending in an exit. Immediates and launch values
/// are read-only slots, so that no step asks what kind of operand it has.
class DecodedProgram {
 public:
  DecodedProgram(const ptx::Program& program, const LaunchValues& launch);
  DecodedProgram(const DecodedProgram&) = delete;
  DecodedProgram& operator=(const DecodedProgram&) = delete;

  const ptx::Program& source() const { return program_; }
  const std::vector<Step>& steps() const { return steps_; }
  /// The step's instruction as it is printed, in backquotes.
  std::string quote(uint32_t step) const;

  RegisterFile make_registers() const;
  /// Gives a warp junk registers, and its place in the grid.
  void start_warp(RegisterFile& registers, uint32_t block, int warp) const;

 private:
  Step decode(const ptx::Instruction& instruction, const LaunchValues& launch);
  Slot slot_of(const ptx::Operand& operand, ptx::Type type);
  Slot special_slot(ptx::Special special, const LaunchValues& launch);
  Slot constant(uint64_t value, ptx::Type type);

  const ptx::Program& program_;
  std::vector<Step> steps_;
  /// %tid.x and %ctaid.x follow the program's registers.
  Slot thread_slot_;
  Slot block_slot_;
  std::map<std::pair<uint64_t, bool>, Slot> constant_slots_;
  std::deque<Lanes<uint32_t>> narrow_constants_;
  std::deque<Lanes<uint64_t>> wide_constants_;
  std::vector<const void*> constants_;
};

}  // namespace ptxdma::emulator
