#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "ptxdma/arguments.hpp"
#include "ptxdma/manifest.hpp"

namespace ptxdma {

/// A kernel's parameters in order: the pointers, then the sizes.
using Arguments = std::span<const uint64_t>;

SizeValues name_sizes(const Signature& signature, Arguments sizes);

/// Applies check_sizes and check_pointers, which may search, in tens of nanoseconds when the sizes have been seen
/// before and the pointers either have too or keep their spans apart. Thread-safe.
class LaunchChecker {
 public:
  /// Each cache starts afresh when it holds this many verdicts.
  static constexpr size_t kCapacity = 4096;

  explicit LaunchChecker(const Manifest& manifest) : manifest_(manifest) {}

  /// Returns the grid's blocks, or throws InputError.
  int64_t check(Arguments arguments);
  size_t remembered() const;

 private:
  /// What follows from one set of allowed sizes.
  struct Shape {
    int64_t blocks = 0;
    /// Per buffer, around all its views.
    std::vector<ByteSpan> spans;
  };

  /// Lets a lookup take a span, and so not allocate.
  struct Before {
    using is_transparent = void;
    bool operator()(Arguments a, Arguments b) const { return std::ranges::lexicographical_compare(a, b); }
  };

  Shape check_shape(const SizeValues& sizes) const;
  bool plainly_apart(const Shape& shape, Arguments pointers) const;

  const Manifest& manifest_;
  mutable std::mutex mutex_;
  std::map<std::vector<uint64_t>, Shape, Before> shapes_;
  /// Argument lists that passed although their spans interleave.
  std::set<std::vector<uint64_t>, Before> interleaved_;
};

}  // namespace ptxdma
