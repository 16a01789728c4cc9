#include "plan/plan.hpp"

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

GridShare grid_share(const BoxPlan& plan, int tiles_per_block) {
  GridShare share{.tiles_per_block = tiles_per_block};
  for (int k = 0; k < plan.layout.rank(); ++k) {
    share.axes.push_back({plan.box->axes[k].extent + plan.tile.lead_on(k), plan.tile.extent[k]});
  }
  return share;
}

double tiles_of(const Layout& layout, const Tile& tile) {
  double tiles = 1;
  for (int k = 0; k < layout.rank(); ++k) {
    tiles *= static_cast<double>(ceil_div(layout.axes[k].extent + tile.lead_on(k), tile.extent[k]));
  }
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
  return {.heads = plan.layout.dst_start_from(plan.layout.chain).grain() < unit,
          .tails = every_tile || line_end.grain() < unit,
          .tails_in_every_tile = every_tile};
}

int64_t readable_bytes(const BoxPlan& plan) {
  const bool words_fit = plan.tile.run_start.grain() >= plan.store.word;
  return std::max<int64_t>(plan.tile.run_bytes, (words_fit ? 1 : 2) * int64_t{plan.store.word});
}

int64_t offset_along_run(const BoxPlan& plan, int64_t byte) {
  int64_t offset = 0;
  for (int k = plan.tile.cut; k >= 0; --k) {
    const int64_t stride = plan.layout.axes[k].dst_stride;
    offset += plan.shared.offset(k, byte / stride);
    byte %= stride;
  }
  return offset;
}

int64_t stage_bytes(const Plan& plan) {
  int64_t bytes = 0;
  for (const Variant& variant : plan.variants) {
    for (const BoxPlan& box : variant.boxes) bytes = std::max(bytes, box.shared.bytes);
  }
  return bytes;
}

}  // namespace ptxdma::plan
