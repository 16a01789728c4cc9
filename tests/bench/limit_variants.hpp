#pragma once

#include <string>
#include <vector>

#include "cli/execute.hpp"
#include "limit_kernel.hpp"
#include "plan/accesses.hpp"

namespace ptxdma::limits {

enum class Prefetch { none, sectors, atoms };

/// One way to make a job's accesses.
struct Variant {
  int threads = 256;
  /// Of the side that needs more of them, counting a 16-byte chunk or a whole short stretch as one.
  int accesses_per_thread = 2;
  LoadHint load_hint = LoadHint::none;
  Prefetch prefetch = Prefetch::none;
  int prefetch_lead = 0;
  /// Store all of a stretch in pieces as wide as its alignment, rather than only its ends.
  bool narrow_stores = false;
  bool streaming_stores = false;

  auto operator<=>(const Variant&) const = default;
  std::string str() const;
};

/// The limit kernels of a job that has one pattern on each side.
class LimitKernels {
 public:
  /// Throws InputError for any other job, and for one too large to number its accesses.
  LimitKernels(const cli::Job& job, const std::vector<DevicePointer>& pointers);

  LimitKernel kernel(const Variant& variant) const;
  /// Whether some stretch of the destination starts or ends off a multiple of `unit`.
  bool writes_parts_of(int unit) const { return write_grain_ < unit; }

 private:
  Walk walk(const plan::Pattern& pattern, int width, int64_t slots) const;
  uint64_t pointer(const std::string& buffer) const;

  const cli::Job& job_;
  std::vector<DevicePointer> pointers_;
  plan::Pattern read_;
  plan::Pattern written_;
  int write_grain_;
};

}  // namespace ptxdma::limits
