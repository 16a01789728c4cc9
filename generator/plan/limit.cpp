#include "plan/limit.hpp"

#include <algorithm>
#include <cmath>

#include "arithmetic.hpp"
#include "plan/coverage.hpp"

namespace ptxdma::plan {
namespace {

// The weights in this file were fitted to the limit kernels of 797 layouts on an H200 (tests/bench/limits.cpp).

constexpr int kDramPage = 1024;

double bytes_touched(const Pattern& pattern, int unit) { return coverage(pattern, unit).touched * unit; }

/// The chance that a row has left the L2 cache when an index next picks it or its neighbour.
double chance_of_miss(const Pattern::Loop& indexed) {
  constexpr double kCachedBytes = 24e6;
  return std::max(0.0, 1 - kCachedBytes / static_cast<double>(indexed.choices * indexed.stride));
}

double refetched_bytes(const Pattern& pattern) {
  return std::max(0.0, coverage_by_row(pattern, kDramAtom).touched * kDramAtom - bytes_touched(pattern, kDramAtom));
}

MemoryTime read_time(const Pattern& pattern) {
  double time = 0.815 * bytes_touched(pattern, kDramAtom) + 0.154 * bytes_touched(pattern, kLine);
  if (const Pattern::Loop* indexed = pattern.indexed_loop()) {
    const double from_dram = 0.875 * refetched_bytes(pattern) + 35 * coverage_by_row(pattern, kDramPage).touched;
    const double from_cache = 9.4 * coverage_by_row(pattern, kSector).touched;
    time += std::lerp(from_cache, from_dram, chance_of_miss(*indexed));
  }
  return {time};
}

MemoryTime write_time(const Pattern& pattern) {
  // DRAM must read a partial sector first, and turning its bus round costs about as much for one as for several.
  const double partial = coverage(pattern, kSector).in_part();
  const double turns = std::min(partial, coverage(pattern, 2 * kLine).touched);
  MemoryTime time{0.398 * bytes_touched(pattern, kSector) + 0.671 * bytes_touched(pattern, kLine),
                  14.4 * partial + 126 * turns};
  if (const Pattern::Loop* indexed = pattern.indexed_loop()) {
    const double miss = chance_of_miss(*indexed);
    time.whole_sectors += miss * 65 * coverage_by_row(pattern, kDramPage).touched;
    time.partial_sectors +=
        std::lerp(31 * coverage_by_row(pattern, kSector).in_part(), 5.07 * refetched_bytes(pattern), miss);
  }
  return time;
}

}  // namespace

MemoryTime memory_time(const Pattern& pattern) { return pattern.written ? write_time(pattern) : read_time(pattern); }

MemoryTime memory_time(const Accesses& accesses) {
  MemoryTime sum;
  for (const auto* patterns : {&accesses.reads, &accesses.writes}) {
    for (const Pattern& pattern : *patterns) {
      const MemoryTime time = memory_time(pattern);
      sum.whole_sectors += time.whole_sectors;
      sum.partial_sectors += time.partial_sectors;
    }
  }
  return sum;
}

}  // namespace ptxdma::plan
