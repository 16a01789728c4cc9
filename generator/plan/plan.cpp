#include "plan/plan.hpp"

#include <algorithm>

namespace ptxdma::plan {

int64_t steps_of(const Sweep& sweep) {
  int64_t steps = 1;
  for (const Spread& spread : sweep) steps *= spread.steps();
  return steps;
}

int threads_of(const Sweep& sweep) {
  int threads = 1;
  for (const Spread& spread : sweep) threads *= spread.threads;
  return threads;
}

int64_t staged_words(const LoadPass& load) {
  return load.engine == Engine::ldg ? steps_of(load.sweep) * (ceil_div(load.chunk, 4) + (load.realigns ? 1 : 0)) : 0;
}

GridShare grid_share(const BoxPlan& plan, int tiles_per_block) {
  GridShare share{.tiles_per_block = tiles_per_block};
  for (int k = 0; k < plan.layout.rank(); ++k) {
    share.axes.push_back({plan.box->axes[k].extent + plan.tile.lead_on(k), plan.tile.extent[k]});
  }
  return share;
}

int64_t tiles_along(const Layout& layout, const Tile& tile, int axis) {
  return ceil_div(layout.axes[axis].extent + tile.lead_on(axis), tile.extent[axis]);
}

double tiles_of(const Layout& layout, const Tile& tile) {
  double tiles = 1;
  for (int k = 0; k < layout.rank(); ++k) tiles *= static_cast<double>(tiles_along(layout, tile, k));
  return tiles;
}

Edges edges_of(const BoxPlan& plan) {
  const Tile& tile = plan.tile;
  const AxisLayout& cut = plan.layout.axes[tile.cut];
  const int unit = plan.store_unit();
  const Residue line_start = plan.layout.dst_start_from(tile.cut + 1);
  const Residue line_end = cut.fixed_extent ? line_start.plus(cut.extent * cut.dst_stride)
                                            : line_start.plus_multiples_of(grain_of(cut.extent_grain * cut.dst_stride));
  const bool every_tile = tile.is_cut && tile.lead == 0 && tile.run_start.grain() < unit;
  Edges edges{.heads = plan.layout.dst_start_from(plan.layout.chain).grain() < unit,
              .tails = every_tile || line_end.grain() < unit,
              .tails_in_every_tile = every_tile};
  const int sides = (edges.heads ? 1 : 0) + (edges.tails ? 1 : 0);
  edges.tiles = every_tile ? 1 : std::min(1.0, sides / static_cast<double>(tiles_along(plan.layout, tile, tile.cut)));
  edges.granules = sides * unit / plan.layout.granule;
  for (int k = tile.cut + 1; k < plan.layout.rank(); ++k) edges.granules *= tile.extent[k];
  return edges;
}

bool holds_framed(const Layout& layout, const Tile& tile, int axis) {
  const AxisLayout& padded = layout.axes[axis];
  return padded.interior_end > 0 && tile.extent[axis] == padded.extent && tile.lead_on(axis) == 0;
}

bool mirrors_fringe(const BoxPlan& plan, int axis) {
  constexpr int64_t kMostUnrolled = 16;
  return holds_framed(plan.layout, plan.tile, axis) && plan.box->axes[axis].halo_cells <= kMostUnrolled;
}

int64_t readable_bytes(const BoxPlan& plan) {
  const bool words_fit = plan.tile.run_start.grain() >= plan.store.word;
  return std::max<int64_t>(plan.tile.run_bytes, (words_fit ? 1 : 2) * int64_t{plan.store.word});
}

int64_t stage_bytes(const Plan& plan) {
  int64_t bytes = 0;
  for (const Variant& variant : plan.variants) {
    for (const BoxPlan& box : variant.boxes) bytes = std::max(bytes, box.shared.bytes);
  }
  return bytes;
}

}  // namespace ptxdma::plan
