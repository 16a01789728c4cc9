#pragma once

#include "lower/sweep.hpp"

namespace ptxdma::lower {

/// One run of a tile. Offsets are bytes from its nominal start, which is where the lead ends.
class Run {
 public:
  /// `position` is zero on the axes that the run spans.
  Run(const TileMap& tile, Position position, const Condition& valid);

  /// The lookup of an indexed destination, and the address of offset zero.
  TileMap::Destination start;
  /// It lies in the box, and its index is good.
  Condition writable;

  /// The offset of the byte `into_window` bytes into the aligned window that the lanes cover.
  Value offset_of(const Value& into_window) const;
  /// Whether the main store pass writes that byte.
  Condition in_main_pass(const Value& into_window) const;
  /// The position of the byte at `offset`, if it lies in the tile.
  Position position_at(const Value& offset) const;

  /// The stretch that the tile's runs, or with a lead all the tiles along the cut axis, cover together.
  /// A bound that is too far off to matter is only approximate.
  Value stretch_begin() const;
  Value stretch_end() const;
  /// How far offset zero lies into the contiguous part of the destination, and that part's length.
  Value into_chain() const;
  Value chain_bytes() const;
  /// The position of a byte anywhere in that part.
  Position position_in_chain(const Value& byte) const;

 private:
  int64_t cut_stride() const { return tile_.plan.layout.axes[tile_.plan.tile.cut].dst_stride; }
  /// Coordinates on the first `axes` axes, for the byte that many bytes into them.
  Position decomposed(const Value& byte, int axes) const;

  const TileMap& tile_;
  Position position_;
  Value misalignment_;
};

}  // namespace ptxdma::lower
