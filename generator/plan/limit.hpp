#pragma once

#include "plan/accesses.hpp"

namespace ptxdma::plan {

/// How long the memory needs for some accesses, in the bytes that a plain copy reads and writes meanwhile.
struct MemoryTime {
  double whole_sectors = 0;
  /// What it adds to write sectors in part.
  double partial_sectors = 0;

  double total() const { return whole_sectors + partial_sectors; }
};

/// For arrays that are much larger than the L2 cache, and random indices.
MemoryTime memory_time(const Pattern& pattern);
MemoryTime memory_time(const Accesses& accesses);

}  // namespace ptxdma::plan
