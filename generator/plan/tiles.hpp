#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace ptxdma::plan {

/// A tile, and the width of the loads that cover its rows.
struct TileChoice {
  Tile tile;
  int chunk = kVector;
};

/// What is left to the store pass, so that rows can be longer.
struct Pulls {
  /// The halos of axes whose interior has up to this many bytes. A longer axis fills its loads well enough alone.
  int64_t halo_bytes = kLine;
  bool gather = false;
};

/// Those that give the layout different tiles, the usual one first.
std::vector<Pulls> pull_choices(const Layout& layout);

/// Tiles worth costing, from long rows to long runs, whose loads fill about `budget` bytes of registers.
/// With the usual pulls there is at least one.
std::vector<TileChoice> tile_choices(const Layout& layout, int64_t budget, Pulls pulls);

int64_t chunks_per_row(const Tile& tile, int chunk);
/// The widest shared store whose addresses can follow the source's from row to row.
int widest_shared_store(const Layout& layout, const Tile& tile, int chunk);

}  // namespace ptxdma::plan
