#include "lower/tile_map.hpp"

#include <algorithm>
#include <cstring>

#include "lower/boundary.hpp"

namespace ptxdma::lower {
namespace {

/// Where tile `number` lies along each axis.
std::vector<Value> tile_digits(Builder& builder, Value number, const std::vector<Value>& counts,
                               const plan::TileOrder& order) {
  std::vector<Value> radices;
  for (const int k : order.axes) radices.push_back(counts[k]);
  Value band_start;
  if (order.banded_axis >= 0) {
    const Value& count = counts[order.banded_axis];
    const Value band = builder.max(builder.min(count, order.band), 1);
    Value per_band = band;
    for (const int k : order.axes) {
      if (k != order.banded_axis) per_band = builder.assume(builder.multiply(per_band, counts[k]), {1, INT32_MAX});
    }
    band_start =
        builder.assume(builder.multiply(builder.divide(number, per_band), band), {0, builder.range(count).high - 1});
    number = builder.remainder(number, per_band);
    const bool even = count.is_constant() && count.constant() % order.band == 0;
    radices[std::ranges::find(order.axes, order.banded_axis) - order.axes.begin()] =
        even ? band : builder.assume(builder.min(count - band_start, band), {1, order.band});
  }
  std::vector<Value> digits(counts.size());
  auto axis = order.axes.begin();
  for (const Value& digit : digits_of(builder, number, radices)) {
    const int k = *axis++;
    digits[k] = k == order.banded_axis ? digit + band_start : digit;
    if (order.banded_axis >= 0) digits[k] = builder.assume(digits[k], {0, builder.range(counts[k]).high - 1});
  }
  return digits;
}

}  // namespace

std::vector<Value> digits_of(Builder& builder, Value number, const std::vector<Value>& radices) {
  std::vector<Value> digits(radices.size());
  size_t last = radices.size();
  while (last > 0 && radices[last - 1] == Value(1)) --last;
  for (size_t k = 0; k < last; ++k) {
    digits[k] = k + 1 == last ? number : builder.remainder(number, radices[k]);
    if (k + 1 < last) number = builder.divide(number, radices[k]);
  }
  return digits;
}

std::vector<Value> tile_counts(Builder& builder, const Arguments& arguments, const GridShare& share) {
  std::vector<Value> counts;
  for (const GridShare::Axis& axis : share.axes) {
    const Value count = builder.divide(arguments.count(axis.extent, 0) + (axis.tile - 1), axis.tile);
    counts.push_back(builder.assume(count, {0, INT32_MAX}));
  }
  return counts;
}

TileMap::TileMap(Builder& builder, const Arguments& arguments, const plan::BoxPlan& plan, const Value& number)
    : builder(builder), arguments(arguments), plan(plan), transfer(*plan.box->transfer) {
  const plan::Box& box = *plan.box;
  const std::vector<Value> counts = tile_counts(builder, arguments, plan::grid_share(plan, 1));
  const std::vector<Value> digits = tile_digits(builder, number, counts, plan.tile.order);
  Value src = arguments.evaluate(box.src_offset);
  Value dst = arguments.evaluate(box.dst_offset);
  Value unfolded;
  for (int k = 0; k < rank(); ++k) {
    const plan::Axis& axis = box.axes[k];
    const int64_t held = plan.tile.held(k);
    extent.push_back(arguments.count(axis.extent, 1));
    origin.push_back(builder.named(digits[k], "tile") * plan.tile.extent[k] - plan.tile.lead_on(k));
    begin.push_back(builder.named(builder.max(-origin[k], 0), "begin"));
    end.push_back(builder.named(builder.assume(builder.min(extent[k] - origin[k], held), {1, held}), "end"));
    src_stride_.push_back(arguments.evaluate(axis.src_stride));
    dst_stride_.push_back(arguments.evaluate(axis.dst_stride));
    src_origin_.push_back(origin[k] + arguments.evaluate(axis.first));
    if (!axis.src_indexed) (axis.padded ? unfolded : src) += builder.multiply(src_origin_[k], src_stride_[k]);
    if (!axis.dst_indexed) dst += builder.multiply(origin[k], dst_stride_[k]);
  }
  src_ = arguments[transfer.src.buffer] + builder.named(src, "src_tile");
  dst_ = arguments[transfer.dst.buffer] + builder.named(dst, "dst_tile");
  shared_origin_ = plan.shared.origin;
  if (!plan.load.realigns)
    shared_origin_ += builder.named(builder.remainder(src_ + unfolded, plan.load.store), "offset");
}

TileMap::TileMap(Builder& builder, const Arguments& arguments, const plan::BoxPlan& plan, const Position& first)
    : builder(builder),
      arguments(arguments),
      plan(plan),
      transfer(*plan.box->transfer),
      origin(first),
      begin(first.size()),
      src_origin_(first),
      shared_origin_(plan.shared.origin),
      cells_(plan.layout.granule / plan.layout.element) {
  const plan::Box& box = *plan.box;
  const int width = plan.layout.granule;
  const bool loads = transfer.dst.strides.empty();
  Value start = arguments.evaluate(loads ? box.src_offset : box.dst_offset);
  for (int k = 0; k < rank(); ++k) {
    const plan::Axis& axis = box.axes[k];
    const int64_t held = plan.tile.held(k);
    const int64_t cells = k == 1 ? cells_ : 1;
    extent.push_back(arguments.count(axis.extent, 1));
    const Value left = loads ? held * cells : builder.min(extent[k] - first[k], held * cells);
    end.push_back(builder.named(builder.divide(builder.assume(left, {1, held * cells}), cells), "end"));
    const Value stride = arguments.evaluate(loads ? axis.src_stride : axis.dst_stride);
    src_stride_.push_back(k == 0 ? stride : builder.assume(stride * cells, {}, width));
    if (cells > 1 || axis.plain()) start += builder.multiply(first[k], stride);
  }
  dst_stride_ = src_stride_;
  src_ = dst_ = builder.assume(arguments[(loads ? transfer.src : transfer.dst).buffer] + start, {}, width);
}

std::pair<Value, Value> TileMap::interior(int axis) const {
  const Value cells = arguments.count(plan.box->axes[axis].interior, 1);
  return {builder.clamp(-src_origin_[axis], begin[axis], end[axis]),
          builder.clamp(cells - src_origin_[axis], begin[axis], end[axis])};
}

std::pair<Value, Value> TileMap::staged(int axis) const {
  if (plan.tile.pulled_gather == axis) return {0, plan.layout.axes[axis].src_rows};
  return plan.tile.pulls_halo(axis) ? interior(axis) : std::pair(begin[axis], end[axis]);
}

TileMap::Source TileMap::locate(const Position& position, const Condition& needed, bool as_row) const {
  Source source{.address = src_};
  for (int k = 0; k < rank(); ++k) {
    if (as_row && plan.tile.pulled_gather == k) continue;
    const plan::Axis& axis = plan.box->axes[k];
    Value coordinate = axis.padded || axis.src_indexed ? src_origin_[k] + position[k] : position[k];
    Condition inside = true;
    if (k == 1 && cells_ > 1) {
      coordinate = position[k];
      inside = builder.within(src_origin_[k] + coordinate * cells_, 0, arguments.count(axis.interior, 1));
      if (axis.padded) source.constant = !inside;
    } else if (axis.padded && !(as_row && plan.tile.in_row[k])) {
      const Value cells = arguments.count(axis.interior, 1);
      if (transfer.halo.boundary == Boundary::constant) {
        inside = builder.within(coordinate, 0, cells);
        source.constant = builder.either(source.constant, !inside);
      } else {
        coordinate = fold(builder, transfer.halo.boundary, coordinate, cells, axis.halo_cells);
      }
    }
    if (axis.src_indexed) {
      source.index = look_up(builder, arguments, *transfer.src.index, coordinate, builder.both(needed, inside), false);
      coordinate = source.index.row;
    }
    source.address += builder.multiply(coordinate, src_stride_[k]);
  }
  return source;
}

std::pair<Value, Value> TileMap::source_span() const {
  Value first = arguments.evaluate(plan.box->src_offset);
  Value last = first;
  for (int k = 0; k < rank(); ++k) {
    const plan::Axis& axis = plan.box->axes[k];
    const Polynomial& rows = axis.src_indexed ? transfer.src.index->extent : axis.padded ? axis.interior : axis.extent;
    const Value reach = builder.multiply(arguments.count(rows, 1) - 1, src_stride_[k]);
    const Value backwards = builder.select(builder.less(src_stride_[k], 0), reach, 0);
    first += backwards;
    last += reach - backwards;
  }
  const Value& pointer = arguments[transfer.src.buffer];
  return {pointer + builder.named(first, "span_begin"), pointer + builder.named(last + 1, "span_end")};
}

Value TileMap::shared_offset(const Position& position) const {
  const plan::SharedLayout& shared = plan.shared;
  Value offset;
  for (int k = 0; k < rank(); ++k) {
    if (position[k] != Value()) offset += position[k] * shared.pitch[k];
  }
  if (shared.skew_bytes == 0) return offset;
  return offset + builder.divide(position[shared.skew_axis], shared.skew_period) * shared.skew_bytes;
}

Value TileMap::folded(int axis, const Value& position) const {
  const plan::AxisLayout& padded = plan.layout.axes[axis];
  const int64_t cells = padded.interior_end - padded.interior_begin;
  // Lanes that store nothing may ask for positions past the axis.
  const Value coordinate = builder.min(position, padded.extent - 1) - padded.interior_begin;
  return fold(builder, transfer.halo.boundary, coordinate, cells, padded.extent - cells) + padded.interior_begin;
}

std::pair<Position, Condition> TileMap::pulled_across(Position position, int first_axis) const {
  Condition inside = true;
  for (const int k : plan.tile.pulled_halos) {
    if (k < first_axis) continue;
    if (plan.pulls_constant()) {
      const auto [first, past] = interior(k);
      inside = builder.both(inside, builder.within(position[k], first, past));
    } else {
      position[k] = folded(k, position[k]);
    }
  }
  return {std::move(position), inside};
}

Value TileMap::pulled(const Position& position) const {
  auto [held, inside] = pulled_across(position, 0);
  if (const auto k = plan.tile.pulled_gather) {
    const Lookup choice = choice_at(position[*k]);
    held[*k] = choice.row;
    // Under the other policies, a tile with a bad index does not get here.
    if (plan.pulls_zero()) inside = !choice.bad;
  }
  return builder.select(inside, shared(held), plan.shared.constant);
}

Lookup TileMap::choice_at(const Value& position) const {
  const int k = plan.tile.pulled_gather.value();
  const Value in_box = k < plan.tile.cut ? position : builder.clamp(position, begin[k], end[k] - 1);
  return look_up(builder, arguments, *transfer.src.index, src_origin_[k] + in_box, true, false);
}

TileMap::Destination TileMap::destination(const Position& position, const Condition& needed) const {
  Destination destination{.address = dst_};
  for (int k = 0; k < rank(); ++k) {
    const plan::Axis& axis = plan.box->axes[k];
    Value coordinate = position[k];
    if (axis.dst_indexed) {
      coordinate += origin[k] + arguments.evaluate(axis.dst_first);
      destination.index = look_up(builder, arguments, *transfer.dst.index, coordinate, needed, true);
      coordinate = destination.index.row;
    }
    destination.address += builder.multiply(coordinate, dst_stride_[k]);
  }
  return destination;
}

void TileMap::fill(const Words& data, const Source& source) const {
  for (size_t k = 0; k < data.size(); ++k) {
    int32_t bits = 0;
    std::memcpy(&bits, &transfer.halo.value[k * 4 % transfer.halo.value.size()], sizeof bits);
    const ptx::Operand word = builder.operand(builder.select(source.constant, bits, 0), ptx::Type::b32);
    builder.emit(ptx::Compute{ptx::Op::mov, data[k], {word}});
  }
}

Condition TileMap::skipped(const Source& source) const { return plan.box->skips_rows() ? source.index.bad : false; }

}  // namespace ptxdma::lower
