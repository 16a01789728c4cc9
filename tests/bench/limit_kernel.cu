#include <stdexcept>

#include "arithmetic.hpp"
#include "limit_kernel.hpp"

namespace ptxdma::limits {
namespace {

constexpr int kLoadsInFlight = 4;

/// Leaves the quotient in `number`.
__device__ uint32_t take_remainder(uint32_t& number, const Divisor& divisor) {
  const uint32_t quotient = (__umulhi(number, divisor.magic) + number) >> divisor.shift;
  const uint32_t remainder = number - quotient * divisor.value;
  number = quotient;
  return remainder;
}

struct Slot {
  uint64_t begin;
  uint64_t end;
  uint32_t number;
};

template <int kLoops>
__device__ Slot locate(const Walk& walk, uint32_t access) {
  const uint32_t number = take_remainder(access, walk.slots);
  uint64_t begin = walk.start;
#pragma unroll
  for (int k = 0; k < kLoops; ++k) {
    if (k > 0 && k >= walk.loops) break;
    uint32_t step = k + 1 == kLoops ? access : take_remainder(access, walk.counts[k]);
    if (k == walk.indexed_loop) step = __ldg(reinterpret_cast<const uint32_t*>(walk.table + step * walk.table_stride));
    begin += step * walk.strides[k];
  }
  return {begin, begin + walk.stretch, number};
}

/// Whole warps, so that no two blocks share a sector needlessly.
__device__ uint32_t first_access(const Walk& walk, uint32_t block) {
  return min(static_cast<uint32_t>(block * walk.warps_per_block >> 24) * kWarp, walk.accesses);
}

template <int kLoops, class Action>
__device__ void for_each_slot(const Walk& walk, uint32_t block, Action action) {
  if (walk.accesses == 0) return;
  const uint32_t end = first_access(walk, block + 1);
#pragma unroll 1
  for (uint32_t access = first_access(walk, block) + threadIdx.x; access < end; access += blockDim.x)
    action(locate<kLoops>(walk, access));
}

__device__ uint64_t down(uint64_t address, uint32_t unit) { return address & ~uint64_t{unit - 1}; }

template <LoadHint kHint>
__device__ void load_if(bool wanted, uint64_t address, uint4& value) {
#define LOAD(qualifiers)                                                                                            \
  asm volatile("{.reg .pred p; setp.ne.u32 p, %5, 0; @p ld.global.nc" qualifiers ".v4.u32 {%0, %1, %2, %3}, [%4];}" \
               : "+r"(value.x), "+r"(value.y), "+r"(value.z), "+r"(value.w)                                         \
               : "l"(address), "r"(static_cast<uint32_t>(wanted)))
  if constexpr (kHint == LoadHint::none) LOAD("");
  if constexpr (kHint == LoadHint::l2_64) LOAD(".L2::64B");
  if constexpr (kHint == LoadHint::l2_128) LOAD(".L2::128B");
  if constexpr (kHint == LoadHint::no_allocate) LOAD(".L1::no_allocate");
  if constexpr (kHint == LoadHint::evict_first) LOAD(".L1::evict_first");
#undef LOAD
}

template <class Word>
__device__ void store(uint64_t address, Word word, bool streaming) {
  Word* const place = static_cast<Word*>(__cvta_global_to_generic(address));
  if (streaming) {
    __stcs(place, word);
  } else {
    *place = word;
  }
}

template <int kLoops>
__device__ void prefetch(const LimitKernel& kernel) {
  for_each_slot<kLoops>(kernel.prefetches, blockIdx.x + kernel.prefetch_lead, [&](const Slot& slot) {
    uint64_t address = down(slot.begin, kSector) + slot.number * uint64_t{kSector};
    if (kernel.prefetch_ends) {
      const uint64_t edge = slot.number == 0 ? slot.begin : slot.end;
      if (down(edge, kernel.prefetch_unit) == edge) return;
      address = slot.number == 0 ? edge - 1 : edge;
    } else if (address >= slot.end) {
      return;
    }
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
  });
}

/// Returns a value that depends on all that was read, so that the stores wait for the loads.
template <int kLoops, LoadHint kHint>
__device__ uint32_t read(const Walk& walk) {
  uint32_t sum = 0;
  const uint32_t end = first_access(walk, blockIdx.x + 1);
  for (uint32_t first = first_access(walk, blockIdx.x) + threadIdx.x; first < end;
       first += kLoadsInFlight * blockDim.x) {
    uint64_t addresses[kLoadsInFlight] = {};
#pragma unroll
    for (int k = 0; k < kLoadsInFlight; ++k) {
      if (first + k * blockDim.x >= end) break;
      const Slot slot = locate<kLoops>(walk, first + k * blockDim.x);
      const uint64_t address = down(slot.begin, kVector) + slot.number * uint64_t{kVector};
      if (address < slot.end) addresses[k] = address;
    }
    uint4 values[kLoadsInFlight] = {};
#pragma unroll
    for (int k = 0; k < kLoadsInFlight; ++k) load_if<kHint>(addresses[k] != 0, addresses[k], values[k]);
#pragma unroll
    for (const uint4& value : values) sum ^= value.x ^ value.y ^ value.z ^ value.w;
  }
  return sum;
}

template <int kLoops, class Word>
__device__ void write_pieces(const LimitKernel& kernel, Word word) {
  constexpr uint32_t kPerSector = kSector / sizeof(Word);
  const bool streaming = kernel.streaming_stores;
  if (kernel.sectors.accesses == 0) {
    return for_each_slot<kLoops>(kernel.pieces, blockIdx.x, [&](const Slot& slot) {
      store(slot.begin + slot.number * sizeof(Word), word, streaming);
    });
  }
  for_each_slot<kLoops>(kernel.pieces, blockIdx.x, [&](const Slot& slot) {
    const bool head = slot.number < kPerSector;
    const uint64_t sector = down(head ? slot.begin - 1 : slot.end, kSector);
    const uint64_t address = sector + slot.number % kPerSector * sizeof(Word);
    if (address >= slot.begin && address < slot.end) store(address, word, streaming);
  });
}

template <int kLoops, LoadHint kHint>
__global__ void __launch_bounds__(256, 8) move(const __grid_constant__ LimitKernel kernel) {
  prefetch<kLoops>(kernel);
  const uint32_t sum = read<kLoops, kHint>(kernel.loads);
  const uint4 chunk{sum, sum, sum, sum};
  for_each_slot<kLoops>(kernel.sectors, blockIdx.x, [&](const Slot& slot) {
    const uint64_t address = down(slot.begin + kSector - 1, kSector) + slot.number * uint64_t{kVector};
    if (address < down(slot.end, kSector)) store(address, chunk, kernel.streaming_stores);
  });
  if (kernel.pieces.accesses == 0) return;
  if (kernel.pieces.width == 1) write_pieces<kLoops>(kernel, static_cast<uint8_t>(sum));
  if (kernel.pieces.width == 2) write_pieces<kLoops>(kernel, static_cast<uint16_t>(sum));
  if (kernel.pieces.width == 4) write_pieces<kLoops>(kernel, sum);
  if (kernel.pieces.width == 8) write_pieces<kLoops>(kernel, uint2{sum, sum});
  if (kernel.pieces.width == 16) write_pieces<kLoops>(kernel, chunk);
}

template <int kLoops>
auto entry_for(LoadHint hint) {
  if (hint == LoadHint::l2_64) return move<kLoops, LoadHint::l2_64>;
  if (hint == LoadHint::l2_128) return move<kLoops, LoadHint::l2_128>;
  if (hint == LoadHint::no_allocate) return move<kLoops, LoadHint::no_allocate>;
  if (hint == LoadHint::evict_first) return move<kLoops, LoadHint::evict_first>;
  return move<kLoops, LoadHint::none>;
}

}  // namespace

void launch(const LimitKernel& kernel, CUstream_st* stream) {
  // Plain rows get the cheapest addresses, so that even stores of single bytes wait for memory alone.
  const bool rows = kernel.loads.loops <= 1 && kernel.sectors.loops <= 1 && kernel.pieces.loops <= 1;
  const auto entry = rows ? entry_for<1>(kernel.load_hint) : entry_for<kMostLoops>(kernel.load_hint);
  entry<<<kernel.blocks, kernel.threads, 0, stream>>>(kernel);
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(error));
}

}  // namespace ptxdma::limits
