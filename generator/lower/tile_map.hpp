#pragma once

#include <vector>

#include "lower/arguments.hpp"
#include "lower/builder.hpp"
#include "lower/indices.hpp"
#include "plan/plan.hpp"

namespace ptxdma::lower {

/// A place in a tile: one coordinate per axis, counted from the first position that the tile holds.
using Position = std::vector<Value>;

/// The digits of `number` in a mixed radix, least significant first. The last takes all that is left.
std::vector<Value> digits_of(Builder& builder, Value number, const std::vector<Value>& radices);
/// How many tiles lie along each axis of a share of the grid.
std::vector<Value> tile_counts(Builder& builder, const Arguments& arguments, const GridShare& share);

/// Where the positions of one tile lie in the source, in shared memory and in the destination.
class TileMap {
 public:
  struct Source {
    Value address;
    /// The cell holds the halo's constant.
    Condition constant = false;
    Lookup index;
  };
  struct Destination {
    Value address;
    Lookup index;
  };

  /// For tile `number` of a box that is not empty.
  TileMap(Builder& builder, const Arguments& arguments, const plan::BoxPlan& plan, const Value& number);
  /// For a feed's tile, whose position zero has these coordinates in the array. Each position is one aligned access,
  /// which axis 0 spans; along axis 1 it may be several cells.
  TileMap(Builder& builder, const Arguments& arguments, const plan::BoxPlan& plan, const Position& first);

  Builder& builder;
  const Arguments& arguments;
  const plan::BoxPlan& plan;
  const Transfer& transfer;
  std::vector<Value> extent;
  /// The box coordinates of position zero.
  Position origin;
  /// The positions that lie in the box are [begin, end).
  Position begin;
  Position end;

  int rank() const { return plan.layout.rank(); }
  Position zero() const { return Position(rank()); }
  /// On a padded axis, the position of the interior's first cell and of the one past its last, within the tile.
  std::pair<Value, Value> interior(int axis) const;
  /// The cells of an axis that shared memory holds, from the first to the one past the last.
  std::pair<Value, Value> staged(int axis) const;

  Source source(const Position& position, const Condition& needed) const { return locate(position, needed, false); }
  /// Position zero of a row, ignoring any halo or index along the row.
  Source row(const Position& position, const Condition& needed) const { return locate(position, needed, true); }
  /// The addresses of the first byte that the box may load and of the one past the last.
  std::pair<Value, Value> source_span() const;
  /// From the start of a stage.
  Value shared(const Position& position) const { return shared_origin_ + shared_offset(position); }
  /// The part of that which depends on the position.
  Value shared_offset(const Position& position) const;
  /// Where the store pass finds a position, which differs where a halo or a gather is pulled.
  Value pulled(const Position& position) const;
  /// A position with the pulled halos from `first_axis` on folded away, and whether it lies inside the constant ones.
  std::pair<Position, Condition> pulled_across(Position position, int first_axis) const;
  /// What the index of a pulled gather says of a position, or of the nearest one that lies in the box.
  Lookup choice_at(const Value& position) const;
  /// On an axis whose halo is pulled, the position of the interior that holds the same cell, if any does.
  Value folded(int axis, const Value& position) const;
  Destination destination(const Position& position, const Condition& needed) const;

  /// What a cell holds when nothing is loaded for it: the halo's constant, or zero.
  void fill(const Words& data, const Source& source) const;
  /// Whether the cell must be left unwritten.
  Condition skipped(const Source& source) const;

 private:
  Source locate(const Position& position, const Condition& needed, bool as_row) const;

  std::vector<Value> src_stride_;
  std::vector<Value> dst_stride_;
  /// The source coordinate of position zero, on axes that are padded or indexed there.
  std::vector<Value> src_origin_;
  Value src_;
  Value dst_;
  Value shared_origin_;
  /// Of a position on axis 1. Several lie all inside the array or all outside it, and never fold.
  int64_t cells_ = 1;
};

}  // namespace ptxdma::lower
