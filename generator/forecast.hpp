#pragma once

#include "emulator/emulator.hpp"
#include "kernel.hpp"

namespace ptxdma {

enum class Bound { dram, partial_sectors, shared_memory, instructions };

/// What to expect of a kernel on an H200, at its typical sizes. Speeds are fractions of a plain copy's.
struct Forecast {
  /// Of a sample of the blocks.
  Counts counts;
  /// The speed that the memory allows any kernel.
  double limit = 1;
  double speed = 1;
  Bound bound = Bound::dram;

  double per_512_bytes(int64_t count) const {
    return 512.0 * static_cast<double>(count) / static_cast<double>(counts.bytes_stored);
  }
};

/// Nothing if the kernel moves nothing.
std::optional<Forecast> forecast(const Spec& spec, const plan::Plan& plan, const Kernel& kernel);
/// Of the kernel that the planner chooses for an H200.
std::optional<Forecast> forecast(const Spec& spec);

}  // namespace ptxdma
