#pragma once

#include <cstdint>
#include <vector>

namespace ptxdma {

/// The bytes `first + sum of x[k] * stride[k] + b`, for x[k] in [0, extent[k]) and b in [0, element_bytes).
/// Extents are positive, and the whole spans no more than kLargestValue.
struct ByteBox {
  struct Axis {
    int64_t extent = 1;
    /// Not negative: a reversed axis covers the same bytes from its other end.
    int64_t stride = 0;
  };
  int64_t first = 0;
  int64_t element_bytes = 1;
  std::vector<Axis> axes;

  /// One past the last byte.
  int64_t end() const;
};

enum class Overlap { no, yes, undecided };

/// Decides whether boxes share a byte. That is NP-hard in general, so all the questions put to one
/// search share a budget of steps. Boxes cut from one array, with any steps, take a few steps per axis.
class OverlapSearch {
 public:
  Overlap between(const ByteBox& a, const ByteBox& b);
  /// Whether two elements of the box share a byte.
  Overlap within(const ByteBox& box);

 private:
  int64_t steps_left_ = int64_t{1} << 18;
};

}  // namespace ptxdma
