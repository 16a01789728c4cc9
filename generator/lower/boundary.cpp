#include "lower/boundary.hpp"

namespace ptxdma::lower {
namespace {

/// How far inside its edge (the opposite edge, for wrap) lies the source of the cell `outside` steps beyond it.
Value depth(Builder& builder, Boundary boundary, const Value& outside, const Value& extent) {
  if (boundary == Boundary::wrap) return builder.remainder(outside - 1, extent);
  const int repeated_edge = boundary == Boundary::symmetric ? 1 : 0;
  const Value period = builder.max((extent - 1 + repeated_edge) * 2, 1);
  const Value phase = builder.remainder(outside - repeated_edge, period);
  return builder.min(phase, period - repeated_edge - phase);
}

}  // namespace

Value fold(Builder& builder, Boundary boundary, const Value& coordinate, const Value& extent, int64_t radius) {
  const Value last = extent - 1;
  if (boundary == Boundary::edge) return builder.clamp(coordinate, 0, last);
  // An extent beyond the radius never repeats, so capping it keeps any division at 32 bits.
  const Value capped = builder.min(extent, radius + 2);
  const Value outside = builder.assume(builder.max(-coordinate, coordinate - last), {1, radius});
  const Value inward = depth(builder, boundary, outside, capped);
  const Condition before = builder.less(coordinate, 0);
  const Value folded = builder.select(boundary == Boundary::wrap ? !before : before, inward, last - inward);
  const Condition inside = builder.within(coordinate, 0, extent);
  return builder.assume(builder.select(inside, coordinate, folded), {0, builder.range(last).high});
}

}  // namespace ptxdma::lower
