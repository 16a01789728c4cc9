#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>

#include "arithmetic.hpp"
#include "emulator/emulator.hpp"
#include "ptx/opcodes.hpp"

namespace ptxdma::emulator {

template <class T>
using Lanes = std::array<T, kWarp>;

/// Bit i stands for lane i.
using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

/// Calls `body` with the position of each set bit, lowest first.
template <class Body>
void for_each_bit(uint32_t mask, Body body) {
  for (; mask != 0; mask &= mask - 1) body(std::countr_zero(mask));
}

/// A predicate is the low bit of a word, so that the bitwise instructions serve it unchanged.
inline LaneMask true_lanes(const Lanes<uint32_t>& predicate) {
  LaneMask lanes = 0;
  for (int lane = 0; lane < kWarp; ++lane) lanes |= (predicate[lane] & 1) << lane;
  return lanes;
}

/// One warp instruction's addresses. Those of other lanes mean nothing.
struct WarpAccess {
  LaneMask lanes = 0;
  int bytes = 0;
  Lanes<uint64_t> addresses;
};

/// Each lane's data, as little-endian words.
using Payload = Lanes<std::array<uint32_t, 4>>;
static_assert(std::endian::native == std::endian::little, "the emulator keeps GPU memory in host byte order");

/// Thrown by a detector. The block adds its own number, the warp and the instruction.
struct Violation {
  FaultKind kind;
  std::string text;
  std::optional<int> lane;
};

/// Junk that is the same on every run (the SplitMix64 generator's output for this step).
constexpr uint64_t scramble(uint64_t step) {
  uint64_t bits = (step + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace ptxdma::emulator
