#pragma once

#include <cstdint>
#include <string>

namespace ptxdma::testing {

struct RandomSpecOptions {
  /// Indices, halos, run-time sizes and several transfers, beside slices and permutations.
  bool all_features = true;
  /// Otherwise the planner chooses.
  bool random_schedule = true;
  /// One transfer with constant extents, some of them prime, that writes the whole of its halo and interior.
  bool for_timing = false;
  /// Of each transfer's shape.
  int64_t least_bytes = 1;
  int64_t most_bytes = 150'000;
};

/// The text of a valid spec. Its sizes may take any value from 0 to 3 past the typical one.
std::string random_spec(uint64_t seed, const RandomSpecOptions& options = {});

}  // namespace ptxdma::testing
