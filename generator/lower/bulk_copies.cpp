#include "lower/bulk_copies.hpp"

#include <numeric>

#include "lower/row.hpp"

namespace ptxdma::lower {
namespace {

using ptx::Mbarrier;
using ptx::Space;

void copy_row(const TileMap& tile, const Position& position, const Value& stage, const ptx::Address& mbarrier) {
  Builder& builder = tile.builder;
  const RowBounds bounds = row_bounds(tile);
  Condition valid = bounds.any;
  for (int k = 0; k < tile.rank(); ++k) {
    if (!tile.plan.tile.in_row[k]) valid = builder.both(valid, builder.within(position[k], tile.begin[k], tile.end[k]));
  }
  const TileMap::Source row = tile.row(position, valid);
  Value first = bounds.begin - builder.remainder(row.address + bounds.begin, kVector);
  Value past = bounds.end + builder.remainder(-(row.address + bounds.end), kVector);
  const auto [begin, end] = tile.source_span();
  if (builder.alignment(begin, kVector) < kVector)
    first += builder.select(builder.less(row.address + first, begin), kVector, 0);
  if (builder.alignment(end, kVector) < kVector)
    past += builder.select(builder.less(end, row.address + past), -kVector, 0);

  const Condition real = builder.both(valid, !builder.either(row.constant, row.index.bad));
  const Condition copies = builder.named(builder.both(real, builder.less(first, past)), "copies");
  const ptx::Reg bytes = builder.reg(past - first, ptx::Type::b32);
  const ptx::Address slot = builder.address(Space::shared, stage + tile.shared(position) + first);
  const ptx::Address source = builder.address(Space::global, row.address + first);
  builder.emit(Mbarrier{Mbarrier::Action::expect, mbarrier, bytes}, copies);
  builder.emit(ptx::BulkCopy{slot, source, bytes, mbarrier}, copies);
}

std::vector<int64_t> rows_of(const plan::Tile& tile) {
  std::vector<int64_t> rows;
  for (int k = 0; k < std::ssize(tile.extent); ++k) rows.push_back(tile.in_row[k] ? 1 : tile.held(k));
  return rows;
}

/// Runs `body` in the threads that have rows, with the thread's mbarrier.
void with_mbarrier(Builder& builder, const plan::BoxPlan& plan, const Crew& crew, const Value& stage,
                   const std::function<void(const ptx::Address&)>& body) {
  const std::vector<int64_t> rows = rows_of(plan.tile);
  const int64_t count = std::reduce(rows.begin(), rows.end(), int64_t{1}, std::multiplies());
  builder.when(builder.less(crew.thread, count), "bulk",
               [&] { body(builder.address(Space::shared, stage + plan.shared.mbarriers + crew.thread * 8)); });
}

}  // namespace

void copy_rows_in_bulk(const TileMap& tile, const Crew& crew, const Value& stage) {
  Builder& builder = tile.builder;
  with_mbarrier(builder, tile.plan, crew, stage, [&](const ptx::Address& mbarrier) {
    builder.comment("Copy each row in bulk.");
    builder.emit(Mbarrier{Mbarrier::Action::init, mbarrier});
    builder.emit(ptx::ProxyFence{});
    for_each_cell(builder, crew, rows_of(tile.plan.tile), "row",
                  [&](const Position& position) { copy_row(tile, position, stage, mbarrier); });
    builder.emit(Mbarrier{Mbarrier::Action::arrive, mbarrier});
  });
}

void await_rows_in_bulk(Builder& builder, const plan::BoxPlan& plan, const Crew& crew, const Value& stage) {
  with_mbarrier(builder, plan, crew, stage, [&](const ptx::Address& mbarrier) {
    const ptx::Label again = builder.label("await_rows");
    const ptx::Reg done = builder.fresh(ptx::Type::pred, "arrived");
    builder.emit(again);
    builder.emit(ptx::TestMbarrier{done, mbarrier});
    builder.emit(ptx::Branch{again}, Condition(done, false));
    builder.emit(Mbarrier{Mbarrier::Action::invalidate, mbarrier});
  });
}

}  // namespace ptxdma::lower
