#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace ptxdma::plan {

/// A tile, and the width of the loads that cover its rows.
struct TileChoice {
  Tile tile;
  int chunk = kVector;
};

/// Tiles worth costing, from long rows to long runs, whose loads fill about `budget` bytes of registers.
std::vector<TileChoice> tile_choices(const Layout& layout, int64_t budget);

int64_t chunks_per_row(const Tile& tile, int chunk);
/// The widest shared store whose addresses can follow the source's from row to row.
int widest_shared_store(const Layout& layout, const Tile& tile, int chunk);

}  // namespace ptxdma::plan
