#include "lower/load_pass.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lower/bulk_copies.hpp"
#include "lower/fringe.hpp"
#include "lower/row.hpp"

namespace ptxdma::lower {

using ptx::Space;
using ptx::Type;

struct Loader::Chunk {
  TileMap::Source row;
  /// Aligned.
  Value address;
  /// When realigning, how many bytes past the address the stored bytes start.
  Value shift;
  Value slot;
  Condition loaded;
  Condition next_word_loaded;
  Condition stored;
  /// It holds bytes of the row, but reaches outside the source's span.
  Condition broken;
};

Loader::Loader(Builder& builder, const plan::BoxPlan& plan, const plan::Team& team, Crew crew, const Words& registers)
    : builder_(builder), plan_(plan), team_(team), crew_(std::move(crew)) {
  for (int64_t step = 0; step < plan::steps_of(plan.load.sweep); ++step) {
    staged_.push_back(registers_for(builder, plan.load.chunk + (plan.load.realigns ? 4 : 0), "data"));
    Words& data = staged_.back();
    if (!registers.empty()) std::copy_n(registers.begin() + step * std::ssize(data), data.size(), data.begin());
  }
}

Loader::Chunk Loader::chunk_at(const TileMap& tile, const Value& step) const {
  const plan::LoadPass& load = plan_.load;
  const Visit at = visit(tile, load.sweep, crew_, step);
  Chunk chunk{.row = tile.row(at.position, at.valid)};
  const Value start = chunk.row.address + plan_.tile.row_begin;
  const Value into_chunk = builder_.named(builder_.remainder(start, load.chunk), "into_chunk");
  const Value offset = at.access * load.chunk + plan_.tile.row_begin - into_chunk;
  chunk.address = chunk.row.address + offset;
  if (load.realigns) chunk.shift = builder_.remainder(into_chunk, 4);
  const Value first = offset + chunk.shift;
  chunk.slot = tile.shared(at.position) + first;

  const RowBounds row = row_bounds(tile);
  const Condition overlaps = builder_.named(builder_.within(first, row.begin - (load.chunk - 1), row.end), "in_row");
  const Condition needed = builder_.both(builder_.both(row.any, overlaps), at.valid);
  const Condition made_up = builder_.either(chunk.row.constant, chunk.row.index.bad);
  const Condition real = builder_.both(builder_.named(needed, "needed"), !made_up);

  Condition whole = true;
  if (load.chunk > plan_.layout.granule) {
    const auto [begin, end] = tile.source_span();
    if (load.realigns || builder_.alignment(begin, load.chunk) < load.chunk)
      whole = builder_.at_most(begin, chunk.address);
    if (load.realigns || builder_.alignment(end, load.chunk) < load.chunk) {
      whole = builder_.both(whole, builder_.at_most(chunk.address + load.chunk + (load.realigns ? 4 : 0), end));
    }
  }
  chunk.loaded = builder_.named(builder_.both(real, builder_.named(whole, "in_span")), "loads");
  chunk.broken = builder_.named(builder_.both(real, !whole), "broken");
  chunk.stored = builder_.named(builder_.both(needed, builder_.either(whole, made_up)), "stores");
  if (load.realigns) chunk.next_word_loaded = builder_.both(chunk.loaded, builder_.less(offset + load.chunk, row.end));
  return chunk;
}

void Loader::issue(const TileMap& tile) const {
  if (plan_.load.engine != Engine::ldg) return;
  const int bytes = plan_.load.chunk;
  builder_.comment(fmt::format("Load the aligned {}-byte chunks that cover each row of the tile.", bytes));
  // Addresses first, so that every index is on its way before the first chunk waits for one.
  std::vector<Chunk> chunks;
  chunks.reserve(staged_.size());
  for (int64_t step = 0; step < std::ssize(staged_); ++step) chunks.push_back(chunk_at(tile, step));
  const auto load = [&](Words data, const Value& address, int width, const Condition& when) {
    builder_.emit(ptx::Load{std::move(data), builder_.address(Space::global, address), width, true, team_.load_cache},
                  when);
  };
  for (size_t step = 0; step < staged_.size(); ++step) {
    const Chunk& chunk = chunks[step];
    const Words& data = staged_[step];
    // Also where nothing reads the filling: ptxas keeps a register live from the kernel's entry to a guarded load.
    if (!chunk.loaded.always() || plan_.load.realigns) tile.fill(data, chunk.row);
    load({data.begin(), data.begin() + ceil_div(bytes, 4)}, chunk.address, bytes, chunk.loaded);
    if (plan_.load.realigns) load({data.back()}, chunk.address + bytes, 4, chunk.next_word_loaded);
  }
}

void Loader::copy(const TileMap& tile, const Value& stage) const {
  const int bytes = plan_.load.chunk;
  const bool bulk = plan_.load.engine == Engine::bulk;
  if (!bulk)
    builder_.comment(fmt::format("Copy the aligned {}-byte chunks that cover each row into shared memory.", bytes));
  for (int64_t step = 0; step < std::ssize(staged_); ++step) {
    const Chunk chunk = chunk_at(tile, step);
    const ptx::Address slot = builder_.address(Space::shared, stage + chunk.slot);
    if (!bulk)
      builder_.emit(ptx::AsyncCopy{slot, builder_.address(Space::global, chunk.address), bytes,
                                   team_.load_cache == LoadCache::ca},
                    chunk.loaded);
    if (chunk.row.constant.never() && chunk.row.index.bad.never()) continue;
    const Words filling = registers_for(builder_, bytes, "filling");
    tile.fill(filling, chunk.row);
    builder_.emit(ptx::Store{filling, slot, bytes}, builder_.both(chunk.stored, !chunk.loaded));
  }
  if (bulk) copy_rows_in_bulk(tile, crew_, stage);
  if (!plan_.load.awaits) return;
  if (bulk) return await_rows_in_bulk(builder_, plan_, crew_, stage);
  builder_.emit(ptx::AwaitCopies{});
}

void Loader::store(const TileMap& tile, const Value& stage) const {
  if (plan_.load.engine != Engine::ldg) return copy(tile, stage);
  const int width = plan_.load.store;
  const int64_t words = ceil_div(width, 4);
  builder_.comment(plan_.load.realigns ? "Shift the chunks onto words of shared memory."
                                       : "Put the chunks in shared memory as they came.");
  for (int64_t step = 0; step < std::ssize(staged_); ++step) {
    const Chunk chunk = chunk_at(tile, step);
    Words data = staged_[step];
    if (plan_.load.realigns) {
      const ptx::Operand bits = builder_.operand(chunk.shift * 8, Type::b32);
      for (size_t k = 0; k + 1 < data.size(); ++k) {
        // Not through `compute`: the staged registers change from tile to tile, so no earlier result holds.
        const ptx::Reg shifted = builder_.fresh(Type::b32, "shifted");
        builder_.emit(ptx::Compute{ptx::Op::funnel, shifted, {data[k], data[k + 1], bits}});
        data[k] = shifted;
      }
    }
    for (int offset = 0; offset < plan_.load.chunk; offset += width) {
      const Words part(data.begin() + offset / 4, data.begin() + offset / 4 + words);
      builder_.emit(ptx::Store{part, builder_.address(Space::shared, stage + chunk.slot + offset), width},
                    chunk.stored);
    }
  }
}

void Loader::mend_span_ends(const TileMap& tile, const Value& stage) const {
  Condition any = false;
  for (int64_t step = 0; step < std::ssize(staged_); ++step) any = builder_.either(any, chunk_at(tile, step).broken);
  builder_.when(any, "span_ends", [&] {
    builder_.comment("Rare: a chunk reaches past an end of the source, so its bytes come one by one.");
    builder_.loop(0, std::ssize(staged_), 1, "step", [&](const Value& step) {
      const Chunk chunk = chunk_at(tile, step);
      builder_.when(chunk.broken, "broken_chunk", [&] {
        const int width = std::min(plan_.layout.granule, plan_.load.store);
        const Value first = builder_.named(chunk.address + chunk.shift, "first");
        const auto [begin, end] = tile.source_span();
        const Value from = builder_.clamp(begin - first, 0, plan_.load.chunk);
        const Value to = builder_.clamp(end - first, 0, plan_.load.chunk);
        std::vector<Words> parts;
        for (int offset = 0; offset < plan_.load.chunk; offset += width) {
          const ptx::Load load{
              .address = builder_.address(Space::global, first + offset), .bytes = width, .non_coherent = true};
          parts.push_back(builder_.load_constant(load, Type::b32, builder_.within(offset, from, to), "part"));
        }
        for (int64_t k = 0; k < std::ssize(parts); ++k) {
          builder_.emit(ptx::Store{parts[k], builder_.address(Space::shared, stage + chunk.slot + k * width), width});
        }
      });
    });
  });
}

int64_t Loader::lookups() const {
  const auto k = plan_.tile.pulled_gather;
  return k ? ceil_div(plan_.tile.held(*k), crew_.size) : std::ssize(staged_);
}

Lookup Loader::lookup_at(const TileMap& tile, const Value& step) const {
  if (!plan_.tile.pulled_gather) return chunk_at(tile, step).row.index;
  return tile.choice_at(builder_.min(crew_.thread + step * crew_.size, plan_.tile.held(*plan_.tile.pulled_gather) - 1));
}

Condition Loader::meets_bad_index(const TileMap& tile) const {
  Condition bad = false;
  for (int64_t step = 0; step < lookups(); ++step) bad = builder_.either(bad, lookup_at(tile, step).bad);
  return bad;
}

void Loader::flag_bad_indices(const TileMap& tile, const Value& stage) const {
  builder_.comment("Each warp tells the consumers whether it met an index out of range.");
  const Condition bad = meets_bad_index(tile);
  const ptx::Reg flag = builder_.reg(builder_.select(builder_.any_in_warp(bad), 1, 0), Type::b32);
  const Value slot = stage + plan_.shared.flags + builder_.divide(crew_.thread, kWarp) * 4;
  const Condition first_lane = builder_.equal(builder_.remainder(crew_.thread, kWarp), 0);
  builder_.emit(ptx::Store{{flag}, builder_.address(Space::shared, slot), 4}, first_lane);
  report_bad_indices(builder_, *tile.transfer.src.index, bad, lookups(),
                     [&](const Value& step) { return lookup_at(tile, step); });
}

Condition has_bad_index(Builder& builder, const plan::BoxPlan& plan, const plan::Team& team, const Crew& crew,
                        const Value& stage) {
  if (!plan.box->skips_rows()) return false;
  const Value warp = builder.min(builder.remainder(crew.thread, kWarp), team.dma_warps - 1);
  const ptx::Reg flag = builder.fresh(Type::b32, "flag");
  builder.emit(ptx::Load{{flag}, builder.address(Space::shared, stage + plan.shared.flags + warp * 4), 4});
  return builder.any_in_warp(builder.compare(ptx::Relation::not_equal, flag, 0));
}

void Loader::commit(const TileMap& tile, const Value& stage, int barrier) const {
  mend_span_ends(tile, stage);
  if (plan_.box->skips_rows()) flag_bad_indices(tile, stage);
  store(tile, stage);
  fill_fringe(tile, crew_, stage, barrier);
}

}  // namespace ptxdma::lower
