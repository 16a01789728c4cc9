#pragma once

#include <cstdint>

namespace ptxdma {

inline constexpr int kWarp = 32;
/// The unit in which the memory system moves bytes.
inline constexpr int kSector = 32;
/// The least that DRAM reads or writes at once.
inline constexpr int kDramAtom = 2 * kSector;
/// The unit of the caches' tags.
inline constexpr int kLine = 4 * kSector;
/// The widest access of one thread.
inline constexpr int kVector = 16;

// The divisor is positive in all of these.
constexpr int64_t floor_mod(int64_t a, int64_t b) { return a % b < 0 ? a % b + b : a % b; }
constexpr int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr int64_t ceil_div(int64_t a, int64_t b) { return -floor_div(-a, b); }
constexpr int64_t round_down(int64_t a, int64_t b) { return floor_div(a, b) * b; }
constexpr int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

/// The largest power of two that divides both `value` and `cap`, itself a power of two.
constexpr int grain_of(int64_t value, int cap = kSector) {
  const auto bits = static_cast<uint64_t>(value) | static_cast<uint64_t>(cap);
  return static_cast<int>(bits & -bits);
}

}  // namespace ptxdma
