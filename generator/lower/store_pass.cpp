#include "lower/store_pass.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lower/gather.hpp"

namespace ptxdma::lower {
namespace {

using ptx::Op;
using ptx::Space;
using ptx::Type;

/// The table has a section for each misalignment of a word, so that neighbouring lanes read neighbouring entries.
struct TableShape {
  int step;
  int sections;
  int64_t words;
  int64_t lead_bytes;

  explicit TableShape(const plan::BoxPlan& plan)
      : step(std::min(plan.store.word, plan.tile.run_start.modulus)),
        sections(plan.store.word / step),
        lead_bytes(plan.tile.lead_bytes) {
    words = (lead_bytes + plan.tile.run_bytes) / plan.store.word + 2;
  }
};

/// The entry for a halo's constant. That lies after all the cells, so one `min` turns this into its offset.
constexpr int64_t kPastTheCells = round_down(UINT16_MAX, kVector);

/// The shared offset of the byte that lies this far into a run, its lead included, unless it is the halo's constant.
std::optional<int64_t> offset_along_run(const TileMap& tile, int64_t byte) {
  const plan::BoxPlan& plan = tile.plan;
  int64_t offset = 0;
  for (int k = plan.tile.cut; k >= 0; byte %= plan.layout.axes[k--].dst_stride) {
    const plan::AxisLayout& axis = plan.layout.axes[k];
    int64_t position = byte / axis.dst_stride;
    if (plan.tile.pulls_halo(k) && (position < axis.interior_begin || position >= axis.interior_end)) {
      if (plan.pulls_constant()) return std::nullopt;
      position = tile.folded(k, position).constant();
    }
    offset += plan.shared.offset(k, position);
  }
  return offset;
}

std::vector<std::optional<int64_t>> table_entries(const TileMap& tile) {
  const plan::BoxPlan& plan = tile.plan;
  const TableShape shape(plan);
  const int64_t phase = floor_mod(shape.lead_bytes - plan.tile.run_start.value, shape.step);
  const int64_t last = shape.lead_bytes + plan::readable_bytes(plan) - plan.store.piece;
  std::vector<std::optional<int64_t>> entries;
  for (int section = 0; section < shape.sections; ++section) {
    for (int64_t byte = 0; byte < shape.words * plan.store.word; byte += plan.store.piece) {
      entries.push_back(offset_along_run(tile, std::min(byte + int64_t{section} * shape.step + phase, last)));
    }
  }
  return entries;
}

}  // namespace

void locate_runs(const TileMap& tile, const Crew& crew) {
  for (int64_t step = 0; step < plan::steps_of(tile.plan.store.sweep); ++step) {
    const Visit at = visit(tile, tile.plan.store.sweep, crew, step);
    tile.destination(at.position, at.valid);
  }
}

Storer::Storer(const TileMap& tile, const plan::Team& team, const Crew& crew) : tile_(tile), team_(team), crew_(crew) {
  Builder& builder = tile.builder;
  const plan::StorePass& store = tile.plan.store;
  for (int64_t step = 0; step < plan::steps_of(store.sweep); ++step) steps_.push_back(step_at(step));
  if (!store.table) return;

  const std::vector<std::optional<int64_t>> entries = table_entries(tile);
  table_bias_ = kPastTheCells;
  for (const auto& entry : entries) table_bias_ = std::min(table_bias_, entry.value_or(table_bias_));
  table_grain_ = kVector;
  std::vector<ptx::Global>& globals = builder.program().globals;
  ptx::Global table{"offsets", std::vector<uint32_t>(entries.size() / 2)};
  for (size_t k = 0; k < entries.size(); ++k) {
    const int64_t entry = entries[k] ? *entries[k] - table_bias_ : kPastTheCells;
    table_grain_ = grain_of(entry, table_grain_);
    table.words[k / 2] |= static_cast<uint32_t>(entry) << (k % 2 * 16);
  }
  const ptx::Reg address = builder.fresh(Type::b64, "offsets");
  builder.emit(ptx::AddressOf{address, static_cast<int>(globals.size())});
  globals.push_back(std::move(table));
  table_ = builder.value(address, {0, Range::kUnbounded});
}

Storer::Step Storer::step_at(const Value& number) const {
  const Visit at = visit(tile_, tile_.plan.store.sweep, crew_, number);
  return {at, Run(tile_, at.position, at.valid)};
}

/// Lanes whose word lies outside the tile read the run's first word instead, and store nothing.
/// Guarding their loads would cost more, and would keep words from sharing a load.
Value Storer::readable_offset(const Step& step) const {
  Builder& builder = tile_.builder;
  const plan::BoxPlan& plan = tile_.plan;
  const int word = plan.store.word;
  const Value offset = step.run.offset_of(step.at.access * word);
  const int64_t least = -plan.tile.lead_bytes;
  const int64_t most = plan::readable_bytes(plan) - word;
  const int64_t phase = floor_mod(offset.constant(), word);
  const Value aligned = builder.select(builder.within(offset, least, most + 1), offset - phase, 0);
  return builder.assume(aligned, {least - phase, most - phase}) + phase;
}

std::vector<Value> Storer::tabled_offsets(const Value& offset) const {
  Builder& builder = tile_.builder;
  const plan::StorePass& store = tile_.plan.store;
  const TableShape shape(tile_.plan);
  const Value byte = offset + shape.lead_bytes;
  const Value section = builder.divide(builder.remainder(byte, store.word), shape.step);
  const int entry_bytes = store.word / store.piece * 2;
  const Value entry = table_ + (section * shape.words + builder.divide(byte, store.word)) * entry_bytes;
  const ptx::Load load{.address = builder.address(Space::global, entry), .bytes = entry_bytes, .non_coherent = true};
  std::vector<Value> offsets;
  for (const ptx::Reg pair : builder.load_constant(load, Type::b32, true, "offset_pair")) {
    for (const ptx::Reg half :
         {builder.compute(Op::bit_and, Type::b32, pair, UINT16_MAX), builder.compute(Op::shr, Type::b32, pair, 16)}) {
      offsets.push_back(builder.value(half, {0, UINT16_MAX}, table_grain_) + table_bias_);
    }
  }
  return offsets;
}

Value Storer::rotation() const {
  Builder& builder = tile_.builder;
  const plan::StorePass& store = tile_.plan.store;
  if (store.rotation_period == 0) return 0;
  return builder.divide(builder.remainder(crew_.thread, store.sweep.front().threads), store.rotation_period) *
         store.piece;
}

std::vector<Value> Storer::pieces_of(const Step& step) const {
  Builder& builder = tile_.builder;
  const plan::BoxPlan& plan = tile_.plan;
  const Value offset = readable_offset(step);
  Position position = step.at.position;
  // The stage has room for stray positions along a row, but not for stray rows.
  for (int k = plan.tile.cut + 1; k < tile_.rank(); ++k) {
    if (!plan.tile.in_row[k]) position[k] = builder.min(position[k], plan.tile.held(k) - 1);
  }
  std::vector<Value> pieces;
  if (plan.store.table) {
    const auto [start, inside] = tile_.pulled_across(position, plan.tile.cut + 1);
    for (const Value& along : tabled_offsets(offset)) {
      const Value piece = tile_.shared(start) + along;
      pieces.push_back(plan.pulls_constant()
                           ? builder.select(inside, builder.min(piece, plan.shared.constant), plan.shared.constant)
                           : piece);
    }
    return pieces;
  }
  for (int byte = 0; byte < plan.store.word; byte += plan.store.piece) {
    const Value into_word = builder.remainder(rotation() + byte, plan.store.word);
    std::ranges::copy_n(step.run.position_at(offset + into_word).begin(), plan.tile.cut + 1, position.begin());
    pieces.push_back(tile_.pulled(position));
  }
  return pieces;
}

void Storer::store(const Value& stage) const {
  Builder& builder = tile_.builder;
  const plan::StorePass& store = tile_.plan.store;
  builder.comment(fmt::format("Join {}-byte pieces into aligned {}-byte words of each run.", store.piece, store.word));
  Gatherer gatherer(builder, store.piece);
  std::vector<std::vector<Value>> words;
  for (const Step& step : steps_) {
    words.push_back(pieces_of(step));
    for (Value& piece : words.back()) gatherer.expect(piece += stage);
  }
  for (size_t k = 0; k < steps_.size(); ++k) {
    const Run& run = steps_[k].run;
    const Value into_window = steps_[k].at.access * store.word;
    Words data = gatherer.read(words[k]);
    if (store.rotation_period != 0) {
      // The shift counts modulo 32, so a negative one rotates back.
      const ptx::Operand bits = builder.operand(rotation() * -8, Type::b32);
      data = {builder.compute(Op::funnel, Type::b32, data.front(), data.front(), bits)};
    }
    const ptx::Address address = builder.address(Space::global, run.start.address + run.offset_of(into_window));
    builder.emit(ptx::Store{data, address, store.word, team_.store_cache}, run.in_main_pass(into_window));
  }
}

void Storer::report() const {
  if (!tile_.transfer.dst.index) return;
  Condition bad = false;
  for (const Step& step : steps_) bad = tile_.builder.either(bad, step.run.start.index.bad);
  report_bad_indices(tile_.builder, *tile_.transfer.dst.index, bad, std::ssize(steps_),
                     [&](const Value& number) { return step_at(number).run.start.index; });
}

}  // namespace ptxdma::lower
