#include "lower/edge_pass.hpp"

#include <algorithm>

#include "lower/run.hpp"

namespace ptxdma::lower {
namespace {

using ptx::Space;

/// Numbers some cells of every run, where `per_run` lists the extents of the fastest digits. Of runs that lie within
/// `spacing` bytes of each other, it takes one.
class RunCells {
 public:
  RunCells(const TileMap& tile, const std::vector<int64_t>& per_run, int spacing = 1)
      : tile_(tile), extents_(per_run), steps_(tile.rank()) {
    for (int k = tile.plan.tile.cut + 1; k < tile.rank(); ++k) {
      const plan::AxisLayout& axis = tile.plan.layout.axes[k];
      steps_[k] =
          axis.dst_indexed ? 1 : std::max<int64_t>(1, spacing / std::max<int64_t>(1, std::abs(axis.dst_stride)));
      extents_.push_back(ceil_div(tile.plan.tile.held(k), steps_[k]));
    }
  }

  const std::vector<int64_t>& extents() const { return extents_; }

  Run run_at(const std::vector<Value>& digits, Condition valid = true) const {
    Position position = tile_.zero();
    for (int k = tile_.plan.tile.cut + 1; k < tile_.rank(); ++k) {
      position[k] = digits.end()[k - tile_.rank()] * steps_[k];
      valid = tile_.builder.both(valid, tile_.builder.less(position[k], tile_.end[k]));
    }
    return {tile_, position, valid};
  }

 private:
  const TileMap& tile_;
  std::vector<int64_t> extents_;
  std::vector<int64_t> steps_;
};

/// Loads a granule straight from the source, and returns the store that ends its move.
Deferred start_move(const TileMap& tile, const Position& position, const Value& destination, int bytes,
                    const Condition& needed) {
  Builder& builder = tile.builder;
  const TileMap::Source source = tile.source(position, needed);
  const ptx::Store store{load_cell(tile, source, bytes, needed), builder.address(Space::global, destination), bytes};
  return [&builder, store, when = builder.both(needed, !tile.skipped(source))] { builder.emit(store, when); };
}

Condition is_first_on_cut(const TileMap& tile) { return tile.builder.at_most(tile.origin[tile.plan.tile.cut], 0); }

Condition is_last_on_cut(const TileMap& tile) {
  const plan::Tile& shape = tile.plan.tile;
  return tile.builder.at_most(tile.extent[shape.cut], tile.origin[shape.cut] + shape.extent[shape.cut]);
}

}  // namespace

void prefetch_partial_sectors(const TileMap& tile, const Crew& crew) {
  if (!tile.plan.store.prefetch) return;
  Builder& builder = tile.builder;
  builder.comment("Prefetch the sectors that the destination covers only in part.");
  const RunCells cells(tile, {}, kSector);
  for_each_cell(builder, crew, cells.extents(), "prefetch", [&](const std::vector<Value>& digits) {
    const Run run = cells.run_at(digits);
    const Value to_end = run.chain_bytes() - run.into_chain();
    const auto prefetch = [&](const Condition& reached, const Value& boundary, int inward) {
      const Condition partial = !builder.equal(builder.remainder(boundary, kSector), 0);
      builder.emit(ptx::Prefetch{builder.address(Space::global, boundary + inward)},
                   builder.both(builder.both(reached, partial), run.writable));
    };
    prefetch(builder.equal(run.into_chain(), 0), run.start.address, 0);
    prefetch(builder.within(to_end, 1, tile.plan.tile.run_bytes + 1), run.start.address + to_end, -1);
  });
}

void store_edges(const TileMap& tile, const Crew& crew) {
  Builder& builder = tile.builder;
  const plan::BoxPlan& plan = tile.plan;
  const plan::Edges edges = plan::edges_of(plan);
  const int unit = plan.store_unit();
  const Condition has_head = edges.heads ? is_first_on_cut(tile) : false;
  const Condition has_tail = edges.tails_in_every_tile ? true : edges.tails ? is_last_on_cut(tile) : false;
  builder.when(builder.either(has_head, has_tail), "edges", [&] {
    builder.comment("Ends of runs that fill no whole unit of the main pass go straight from the source.");
    const int granule = plan.layout.granule;
    const int sides = edges.heads && edges.tails ? 2 : 1;
    const RunCells cells(tile, {unit / granule, sides});
    const auto start = [&](const std::vector<Value>& digits, const Condition& exists) {
      const Run run = cells.run_at(digits, exists);
      const Condition head = sides == 2 ? builder.equal(digits[1], 0) : edges.heads;
      const Value boundary = builder.select(head, 0, run.stretch_end());
      const Value overhang = builder.remainder(run.start.address + boundary, unit);
      const Value offset = boundary - overhang + digits[0] * granule;
      const Value byte = run.into_chain() + offset;

      const Condition owns_head = builder.both(head, builder.equal(run.into_chain(), 0));
      const Condition starts_inside = builder.at_most(run.stretch_begin(), boundary - overhang);
      const Condition owns_tail = builder.both(builder.both(!head, has_tail), starts_inside);
      Condition moves = builder.both(builder.either(owns_head, owns_tail), builder.less(0, overhang));
      moves = builder.both(builder.both(moves, builder.within(byte, 0, run.chain_bytes())), run.writable);
      return start_move(tile, run.position_in_chain(byte), run.start.address + offset, granule, moves);
    };
    for_each_cell_in_batches(builder, crew, cells.extents(), plan.store.edge_loads, "edge", start);
  });
}

void store_carefully(const TileMap& tile, const Crew& crew) {
  Builder& builder = tile.builder;
  const plan::StorePass& store = tile.plan.store;
  builder.comment("A source index of this tile is out of range: move its cells singly, checking each.");
  const int granule = std::min(tile.plan.layout.granule, store.word);
  const int64_t granules = store.sweep.front().extent * store.word / granule;
  const RunCells cells(tile, {granules});
  for_each_cell(builder, crew, cells.extents(), "careful", [&](const std::vector<Value>& digits) {
    const Run run = cells.run_at(digits);
    const Value offset = run.offset_of(digits[0] * granule);
    builder.when(run.in_main_pass(digits[0] * granule), "granule",
                 [&] { start_move(tile, run.position_at(offset), run.start.address + offset, granule, true)(); });
  });
}

}  // namespace ptxdma::lower
