#pragma once

#include <cstdint>

struct CUstream_st;

/// A kernel that reads one pattern and writes another, each in the order of its addresses, and does nothing else.
namespace ptxdma::limits {

inline constexpr int kMostLoops = 8;

/// Divides numbers below 2^31 by a multiplication.
struct Divisor {
  uint32_t value = 1;
  uint32_t magic = 1;
  uint32_t shift = 0;
};

/// The accesses of one kind to one pattern, numbered: each stretch has a few slots, and each slot is one lane's access.
struct Walk {
  uint64_t start = 0;
  uint64_t stretch = 0;
  /// Bytes per slot.
  uint32_t width = 16;
  Divisor slots;
  int loops = 0;
  // NOLINTBEGIN(modernize-avoid-c-arrays): device code reads these
  Divisor counts[kMostLoops];
  uint64_t strides[kMostLoops] = {};
  // NOLINTEND(modernize-avoid-c-arrays)
  int indexed_loop = -1;
  uint64_t table = 0;
  int64_t table_stride = 0;
  uint32_t accesses = 0;
  /// Times 2^24.
  uint64_t warps_per_block = 0;
};

enum class LoadHint { none, l2_64, l2_128, no_allocate, evict_first };

struct LimitKernel {
  /// Aligned chunks that cover the source.
  Walk loads;
  /// Sectors of the destination to bring into L2 first: both ends of each stretch, or all of its sectors.
  Walk prefetches;
  /// Aligned chunks of the sectors that a stretch covers whole.
  Walk sectors;
  /// Narrow stores: for the sectors at the ends of each stretch or, without `sectors`, for all of it.
  Walk pieces;
  bool prefetch_ends = true;
  /// Ends that are multiples of this need no prefetch.
  uint32_t prefetch_unit = 32;
  /// How many blocks ahead of its own stores a block prefetches.
  uint32_t prefetch_lead = 0;
  LoadHint load_hint = LoadHint::none;
  bool streaming_stores = false;
  uint32_t blocks = 1;
  uint32_t threads = 256;
};

/// Throws std::runtime_error if the launch fails.
void launch(const LimitKernel& kernel, CUstream_st* stream);

}  // namespace ptxdma::limits
