#pragma once

#include <string_view>
#include <vector>

namespace ptxdma::ptx {

/// A GPU generation, and what its PTX may use.
struct Target {
  int arch = 75;
  /// Reads "sm_90". Throws InputError for a name that is no known target from sm_75 up.
  static Target parse(std::string_view name);
  /// The newest known target whose PTX the device runs. Throws RunError below compute capability 7.5.
  static Target for_device(int major, int minor);
  /// Every known target, oldest first.
  static std::vector<Target> all();
  /// Per block, with the opt-in above 48 KiB.
  int max_shared_bytes() const;
  /// Ten times the first `.version` that knows the target.
  int first_ptx_version() const;
};

}  // namespace ptxdma::ptx
