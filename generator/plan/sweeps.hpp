#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace ptxdma::plan {

/// The ways to load a tile with `threads` threads, in the fewest steps.
std::vector<LoadPass> load_choices(const Layout& layout, const Tile& tile, int chunk, int threads);
/// The ways to store it, one for each word size worth trying. Pieces and tables are left to choose.
std::vector<StorePass> store_choices(const Layout& layout, const Tile& tile, int threads);

}  // namespace ptxdma::plan
