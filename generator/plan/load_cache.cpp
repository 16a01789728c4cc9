#include "plan/load_cache.hpp"

#include <algorithm>

namespace ptxdma::plan {
namespace {

/// With this much between gaps, few of the bytes fetched lie in one.
constexpr int64_t kDenseEnough = 4096;

/// Where rows are short, other tiles soon want the bytes beside them. On gathers and slices those would be wasted.
LoadCache hint_for(const BoxPlan& plan) {
  const Tile& tile = plan.tile;
  if (tile.src_stretch.span > 512 || plan.box->transfer->src.index) return LoadCache::standard;
  if (tile.row_start.grain() >= kVector)
    return plan.layout.dense_source_bytes() >= kDenseEnough ? LoadCache::l2_256 : LoadCache::standard;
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
