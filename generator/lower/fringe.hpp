#pragma once

#include "lower/sweep.hpp"

namespace ptxdma::lower {

/// Fills the halo at the ends of the tile's rows, if it has one. The chunks that overhang it must have been stored,
/// and the crew meets at `barrier` to make sure of that.
void fill_fringe(const TileMap& tile, const Crew& crew, const Value& stage, int barrier);

}  // namespace ptxdma::lower
