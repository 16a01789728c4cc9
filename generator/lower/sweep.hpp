#pragma once

#include "lower/tile_map.hpp"

namespace ptxdma::lower {

/// The threads that share a role.
struct Crew {
  /// Counts from zero in each crew.
  Value thread;
  int size = 0;
};

/// One thread's share of one step of a sweep.
struct Visit {
  /// Zero on the axes that the row or run spans.
  Position position;
  /// Which access along the row or run.
  Value access;
  /// The thread has a part in the sweep, and the row or run lies in the box.
  Condition valid;
};

/// The step may be a constant or a loop's counter. The last spread steps fastest.
Visit visit(const TileMap& tile, const plan::Sweep& sweep, const Crew& crew, const Value& step);

/// Deals out the cells of a small box to a crew, in a loop: for the passes that handle few bytes.
void for_each_cell(Builder& builder, const Crew& crew, const std::vector<int64_t>& extents, std::string_view name,
                   const std::function<void(const std::vector<Value>&)>& body);

/// The same with `batch` cells to a turn of the loop, so that their loads are in flight together. `start` gets a cell
/// and whether it exists, and returns what is left to do for it once the whole batch has started.
using Deferred = std::function<void()>;
void for_each_cell_in_batches(Builder& builder, const Crew& crew, const std::vector<int64_t>& extents, int batch,
                              std::string_view name,
                              const std::function<Deferred(const std::vector<Value>&, const Condition&)>& start);

/// Fresh registers for an access of this many bytes.
Words registers_for(Builder& builder, int bytes, std::string_view name);
/// Loads part of one cell straight from the source, or makes up what it holds.
Words load_cell(const TileMap& tile, const TileMap::Source& source, int bytes, const Condition& needed);

}  // namespace ptxdma::lower
