#pragma once

#include "plan/plan.hpp"

namespace ptxdma::plan {

/// Tiles follow the destination, unless another order lets the L2 cache hold what several of them need.
TileOrder order_tiles(const Layout& layout, const Tile& tile);

}  // namespace ptxdma::plan
