#pragma once

#include "lower/sweep.hpp"

namespace ptxdma::lower {

// These passes go straight from source to destination, a granule per thread. They need nothing from
// shared memory, so they run while the tile's loads are in flight.

/// Asks L2 for the sectors that the view covers in part, so that writing them later need not wait for DRAM.
void prefetch_partial_sectors(const TileMap& tile, const Crew& crew);

/// Writes what the main pass leaves: the ragged ends of the view, and sectors in which two runs meet.
/// Such a sector belongs to the run that holds its first byte, and one instruction writes all of it.
void store_edges(const TileMap& tile, const Crew& crew);

/// Stands in for the main pass on a tile with a bad source index, leaving that index's cells alone.
void store_carefully(const TileMap& tile, const Crew& crew);

}  // namespace ptxdma::lower
