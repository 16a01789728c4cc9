#pragma once

#include <cstdint>
#include <vector>

#include "plan/plan.hpp"

namespace ptxdma::cli {

/// The way of one byte through a whole tile whose rows and runs start on aligned addresses.
struct TileByte {
  int64_t row = 0;
  int64_t into_row = 0;
  int64_t shared_offset = 0;
  int64_t run = 0;
  /// From the start of the run's lead.
  int64_t into_run = 0;
  int loading_warp = 0;
  /// Negative in the lead, which the tile before this one stores.
  int storing_warp = 0;
  /// The first store instruction of the first storing warp writes it.
  bool in_first_store = false;
};

std::vector<TileByte> tile_bytes(const plan::BoxPlan& plan, const plan::Team& team);

}  // namespace ptxdma::cli
