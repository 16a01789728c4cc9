#include "lower/run.hpp"

namespace ptxdma::lower {

Run::Run(const TileMap& tile, Position position, const Condition& valid) : tile_(tile), position_(std::move(position)) {
  position_[tile.plan.tile.cut] = tile.plan.tile.lead;
  start = tile.destination(position_, valid);
  writable = tile.builder.both(valid, !start.index.bad);
  misalignment_ = tile.builder.named(tile.builder.remainder(start.address, tile.plan.store.window), "into_sector");
}

Value Run::offset_of(const Value& into_window) const { return into_window - misalignment_; }

Value Run::stretch_begin() const {
  const plan::Tile& shape = tile_.plan.tile;
  if (shape.lead == 0) return 0;
  return tile_.builder.min(tile_.origin[shape.cut] + shape.lead, 2 * kSector) * -cut_stride();
}

Value Run::stretch_end() const {
  const plan::Tile& shape = tile_.plan.tile;
  if (shape.lead == 0) return tile_.end[shape.cut] * cut_stride();
  const Value left = tile_.extent[shape.cut] - tile_.origin[shape.cut] - shape.lead;
  const int64_t far = shape.extent[shape.cut] + kSector;
  return tile_.builder.assume(tile_.builder.min(left, far), {-shape.lead, far}) * cut_stride();
}

Condition Run::in_main_pass(const Value& into_window) const {
  Builder& builder = tile_.builder;
  const plan::BoxPlan& plan = tile_.plan;
  // The window and the unit are both aligned, so a unit fits when its last byte lies below the end.
  const int unit = plan.store_unit();
  const Value first = offset_of(into_window - builder.remainder(into_window, unit));
  Condition inside = builder.within(first, stretch_begin(), stretch_end() - (unit - 1));
  if (plan.tile.lead > 0) {
    const Value past = misalignment_ + plan.tile.run_bytes;
    inside = builder.both(inside, builder.less(into_window, past - builder.remainder(past, plan.store.window)));
  }
  return builder.named(builder.both(builder.named(inside, "in_run"), writable), "writes");
}

Position Run::decomposed(const Value& byte, int axes) const {
  const std::vector<plan::AxisLayout>& layout = tile_.plan.layout.axes;
  Position position = position_;
  // Differences of quotients, not remainders: an axis that shared memory also holds densely then cancels out.
  for (int k = 0; k < axes; ++k) {
    position[k] = tile_.builder.divide(byte, layout[k].dst_stride);
    if (k > 0) position[k - 1] += position[k] * -layout[k - 1].extent;
  }
  return position;
}

Position Run::position_at(const Value& offset) const {
  return decomposed(offset + tile_.plan.tile.lead_bytes, tile_.plan.tile.cut + 1);
}

Value Run::into_chain() const {
  const plan::Layout& layout = tile_.plan.layout;
  Value bytes;
  for (int k = 0; k < layout.chain; ++k) bytes += (tile_.origin[k] + position_[k]) * layout.axes[k].dst_stride;
  return bytes;
}

Value Run::chain_bytes() const {
  const plan::Layout& layout = tile_.plan.layout;
  return tile_.extent[layout.chain - 1] * layout.axes[layout.chain - 1].dst_stride;
}

Position Run::position_in_chain(const Value& byte) const {
  Builder& builder = tile_.builder;
  const plan::Layout& layout = tile_.plan.layout;
  Position position = decomposed(builder.assume(byte, {0, builder.range(chain_bytes()).high - 1}), layout.chain);
  for (int k = 0; k < layout.chain; ++k) {
    position[k] = builder.assume(position[k], {0, builder.range(tile_.extent[k]).high - 1}) - tile_.origin[k];
  }
  return position;
}

}  // namespace ptxdma::lower
