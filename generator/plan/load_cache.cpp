#include "plan/load_cache.hpp"

#include <algorithm>

namespace ptxdma::plan {
namespace {

/// Whether the tiles between them read whole pages of the source, with no gap.
bool reads_densely(const Layout& layout) {
  int64_t bytes = 1;
  for (const int k : layout.source_order) {
    if (std::abs(layout.axes[k].src_stride) == bytes) bytes *= layout.axes[k].extent;
  }
  return bytes >= 4096;
}

/// Where rows are short, other tiles soon want the bytes beside them. On gathers and slices those would be wasted.
LoadCache hint_for(const BoxPlan& plan) {
  const Tile& tile = plan.tile;
  if (tile.src_stretch.span > 512 || plan.box->transfer->src.index) return LoadCache::standard;
  if (tile.row_start.grain() >= kVector) return reads_densely(plan.layout) ? LoadCache::l2_256 : LoadCache::standard;
  const bool continues = tile.extent[tile.src_stretch.axis] < plan.layout.axes[tile.src_stretch.axis].extent;
  return continues ? LoadCache::l2_128 : LoadCache::standard;
}

}  // namespace

LoadCache load_cache_for(const Variant& variant, ptx::Target target) {
  if (target.arch < 80 || variant.boxes.empty()) return LoadCache::standard;
  const LoadCache first = hint_for(variant.boxes.front());
  const auto agrees = [&](const BoxPlan& plan) { return hint_for(plan) == first; };
  return std::ranges::all_of(variant.boxes, agrees) ? first : LoadCache::standard;
}

}  // namespace ptxdma::plan
