#pragma once

#include "lower/tile_map.hpp"

namespace ptxdma::lower {

/// The bytes of a row that lie in the box and in its interior, from position zero.
struct RowBounds {
  Value begin;
  Value end = 1;
  Condition any = true;
};

RowBounds row_bounds(const TileMap& tile);

}  // namespace ptxdma::lower
