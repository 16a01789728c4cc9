#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ptxdma {

struct DeviceProperties {
  std::string name;
  /// The number in sm_NN.
  int arch = 0;
  int multiprocessors = 0;
  int copy_engines = 0;
  size_t memory_bytes = 0;
  int l2_bytes = 0;
  /// With the opt-in above 48 KiB.
  int shared_bytes_per_block = 0;
  int memory_clock_khz = 0;
  int memory_bus_bits = 0;

  /// The memory moves data on both edges of its clock.
  double peak_bytes_per_second() const { return 2 * 1e3 * memory_clock_khz * memory_bus_bits / 8; }
};

/// By ordinal. It needs no context, and throws RunError if there is no driver or no GPU.
std::vector<DeviceProperties> list_devices();

}  // namespace ptxdma
