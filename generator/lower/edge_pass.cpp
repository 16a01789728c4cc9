#include "lower/edge_pass.hpp"

#include <algorithm>

#include "lower/run.hpp"

namespace ptxdma::lower {
namespace {

using ptx::Space;

/// Visits `per_run` cells of every run, where `per_run` lists the extents of the fastest digits.
void for_each_run(const TileMap& tile, const Crew& crew, std::vector<int64_t> per_run, std::string_view name,
                  const std::function<void(const Run&, const std::vector<Value>&)>& body) {
  Builder& builder = tile.builder;
  const int first_axis = tile.plan.tile.cut + 1;
  const auto own_digits = std::ssize(per_run);
  for (int k = first_axis; k < tile.rank(); ++k) per_run.push_back(tile.plan.tile.held(k));
  for_each_cell(builder, crew, per_run, name, [&](const std::vector<Value>& digits) {
    Position position = tile.zero();
    Condition valid = true;
    for (int k = first_axis; k < tile.rank(); ++k) {
      position[k] = digits[own_digits + k - first_axis];
      valid = builder.both(valid, builder.less(position[k], tile.end[k]));
    }
    body(Run(tile, position, valid), digits);
  });
}

void move_granule(const TileMap& tile, const Position& position, const Value& destination, int bytes) {
  Builder& builder = tile.builder;
  const TileMap::Source source = tile.source(position, true);
  const Words data = load_cell(tile, source, bytes, true);
  builder.emit(ptx::Store{data, builder.address(Space::global, destination), bytes}, !tile.skipped(source));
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
  for_each_run(tile, crew, {}, "prefetch", [&](const Run& run, const std::vector<Value>&) {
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
    for_each_run(tile, crew, {unit / granule, sides}, "edge", [&](const Run& run, const std::vector<Value>& digits) {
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
      builder.when(moves, "granule",
                   [&] { move_granule(tile, run.position_in_chain(byte), run.start.address + offset, granule); });
    });
  });
}

void store_carefully(const TileMap& tile, const Crew& crew) {
  Builder& builder = tile.builder;
  const plan::StorePass& store = tile.plan.store;
  builder.comment("A source index of this tile is out of range: move its cells singly, checking each.");
  const int granule = std::min(tile.plan.layout.granule, store.word);
  const int64_t granules = store.sweep.front().extent * store.word / granule;
  for_each_run(tile, crew, {granules}, "careful", [&](const Run& run, const std::vector<Value>& digits) {
    const Value offset = run.offset_of(digits[0] * granule);
    builder.when(run.in_main_pass(digits[0] * granule), "granule",
                 [&] { move_granule(tile, run.position_at(offset), run.start.address + offset, granule); });
  });
}

}  // namespace ptxdma::lower
