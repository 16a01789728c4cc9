#pragma once

#include <array>

#include "plan/plan.hpp"

namespace ptxdma::plan {

/// What one thread executes for one tile in the two main passes, counted from the code itself.
struct Work {
  int64_t load_instructions = 0;
  int64_t store_instructions = 0;
  /// Loads from shared memory of 1, 2, 4, 8 and 16 bytes.
  std::array<int64_t, 5> reads{};
  /// Of offsets, or of the indices of a pulled gather.
  int64_t table_reads = 0;
  /// The most that hold values at once.
  int registers = 0;
};

/// A rough bound on `relative_time` from the tile alone, to skip plans that cannot win.
double least_time(const Layout& layout, const Tile& tile);
Demand demand_of(const BoxPlan& plan, const Team& team, const Work& work);
/// The most registers per thread that cost the variant no block on an SM.
int register_limit(const Team& team, const Variant& variant);
/// The most that any box needs.
int registers_of(const Variant& variant);
/// Where a plain copy is 1.
double relative_time(const Demand& demand);

}  // namespace ptxdma::plan
