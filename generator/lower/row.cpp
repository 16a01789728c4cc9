#include "lower/row.hpp"

namespace ptxdma::lower {

RowBounds row_bounds(const TileMap& tile) {
  Builder& builder = tile.builder;
  RowBounds bounds;
  for (int k = 0; k < tile.rank(); ++k) {
    if (!tile.plan.tile.in_row[k]) continue;
    const plan::AxisLayout& axis = tile.plan.layout.axes[k];
    const auto [first, past] = axis.padded ? tile.interior(k) : tile.staged(k);
    if (axis.padded) bounds.any = builder.both(bounds.any, builder.less(first, past));
    bounds.begin += (axis.src_stride < 0 ? past - 1 : first) * axis.src_stride;
    bounds.end += (axis.src_stride < 0 ? first : past - 1) * axis.src_stride;
  }
  return {builder.named(bounds.begin, "row_begin"), builder.named(bounds.end, "row_end"), bounds.any};
}

}  // namespace ptxdma::lower
