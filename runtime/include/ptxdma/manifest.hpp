#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ptxdma/polynomial.hpp"

namespace ptxdma {

/// No size, extent, stride, offset, span or count of bytes moved may exceed this in magnitude, so
/// that a kernel's 64-bit arithmetic cannot overflow.
inline constexpr int64_t kLargestValue = int64_t{1} << 56;

struct BufferParam {
  std::string name;
  /// The pointer must be a multiple of this: the widest element, or the spec's `align`.
  int64_t align = 1;
  bool read = false;
  bool written = false;
};

struct SizeParam {
  std::string name;
  int64_t typical = 0;
  int64_t min = 0;
  int64_t max = kLargestValue;
  int64_t multiple_of = 1;
};

/// A box of elements that the kernel reads or writes. Offsets and strides are in bytes.
struct Footprint {
  struct Axis {
    Polynomial extent;
    Polynomial stride;
    /// Index values choose among the `extent` rows.
    bool indexed = false;
    /// For a table of pages: the coordinates are q / block, for q in [start, start + extent).
    Polynomial start = 0;
    int64_t block = 1;
  };
  /// Where the spec names it, as a JSON path.
  std::string path;
  std::string buffer;
  bool written = false;
  int64_t element_bytes = 1;
  Polynomial offset;
  std::vector<Axis> axes;
  /// The transfer's shape: with a zero here nothing is touched.
  std::vector<Polynomial> unless_zero;
  /// A view touched only in part. The buffer must cover it, but only its parts, listed too, can collide.
  bool span_only = false;
};

/// A rule that the sizes must keep: `value` is not negative.
struct Requirement {
  Polynomial value;
  std::string message;
  /// With a zero here the rule is waived: an empty box lies inside any array.
  std::vector<Polynomial> unless_zero;
};

/// An index table whose bad values are reported. Its place in the list is IndexStatus::site.
struct IndexSite {
  std::string path;
  std::string buffer;
  Polynomial extent;
  bool is_signed = true;
  /// Rows per page; `extent` counts rows.
  int64_t block = 1;
};

/// What a kernel takes, and the rules for it. It depends on the spec alone, not on the schedule.
struct Signature {
  std::vector<BufferParam> buffers;
  std::vector<SizeParam> sizes;
  std::vector<Footprint> footprints;
  std::vector<Requirement> requirements;
  std::vector<IndexSite> index_sites;
};

/// One box's share of the grid: ceil(product of ceil(extent / tile) / tiles_per_block) blocks.
struct GridShare {
  struct Axis {
    Polynomial extent;
    int64_t tile = 1;
  };
  std::vector<Axis> axes;
  int64_t tiles_per_block = 1;
};

/// All that a program needs to launch a generated module.
struct Manifest {
  std::string entry;
  /// The number in sm_NN.
  int arch = 75;
  /// Ten times the PTX `.version`.
  int ptx_version = 63;
  Signature signature;
  /// The grid is one-dimensional: the sum of the shares, and at least one block.
  std::vector<GridShare> grid;
  int block_threads = 0;
  int shared_bytes = 0;
};

std::string write_manifest(const Manifest& manifest);
Manifest read_manifest(std::string_view json);
/// Throws InputError when the sizes need more blocks than a grid holds.
int64_t grid_blocks(const Manifest& manifest, const SizeValues& sizes);

/// A module with index sites has a 64-bit global of this name: null, or the address of an array of
/// IndexStatus. A launch picks record k by asking for `shared_bytes + k` bytes of dynamic shared
/// memory, so that concurrent launches report apart with no extra parameter.
inline constexpr std::string_view kStatusSymbol = "ptxdma_status";
inline constexpr int kStatusRecords = 256;

/// The first bad index that a launch met. The thread that swaps `claimed` from 0 to 1 fills it in.
struct IndexStatus {
  uint32_t claimed = 0;
  uint32_t site = 0;
  /// Of the bad value in the index buffer, in elements from the pointer.
  int64_t position = 0;
  int64_t value = 0;
};

std::string describe(const IndexStatus& status, const Signature& signature, const SizeValues& sizes);

}  // namespace ptxdma
