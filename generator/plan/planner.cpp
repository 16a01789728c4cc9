#include "plan/planner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plan/engines.hpp"
#include "ptxdma/arguments.hpp"
#include "ptxdma/errors.hpp"

namespace ptxdma::plan {
namespace {

using Boxes = std::vector<std::shared_ptr<const Box>>;

/// What every launch keeps to.
Assumptions promised(const Signature& signature) {
  Assumptions assumptions;
  for (const BufferParam& buffer : signature.buffers) assumptions.multiples[buffer.name] = grain_of(buffer.align);
  for (const SizeParam& size : signature.sizes) assumptions.multiples[size.name] = grain_of(size.multiple_of);
  return assumptions;
}

bool same_alignments(const Layout& a, const Layout& b) {
  const auto grains = [](const AxisLayout& axis) { return std::pair(axis.src_grain, axis.dst_grain); };
  return a.granule == b.granule && a.src_start.modulus == b.src_start.modulus &&
         a.dst_start.modulus == b.dst_start.modulus && std::ranges::equal(a.axes, b.axes, {}, grains, grains);
}

/// What most launches keep to: pointers as allocators give them, and sizes as round as the typical ones,
/// where that helps.
Assumptions expected(const Spec& spec, const Boxes& boxes, const SizeValues& typical) {
  Assumptions assumptions = promised(spec.signature);
  for (const Transfer& transfer : spec.transfers) {
    assumptions.multiples[transfer.src.buffer] = std::max(assumptions.multiples[transfer.src.buffer], kVector);
    assumptions.multiples[transfer.dst.buffer] = kSector;
  }
  for (const SizeParam& size : spec.signature.sizes) assumptions.multiples[size.name] = grain_of(size.typical);
  for (const SizeParam& size : spec.signature.sizes) {
    while (assumptions.multiples[size.name] > grain_of(size.multiple_of)) {
      Assumptions weaker = assumptions;
      weaker.multiples[size.name] /= 2;
      const auto unchanged = [&](const auto& box) {
        return same_alignments(layout_of(*box, assumptions, typical), layout_of(*box, weaker, typical));
      };
      if (!std::ranges::all_of(boxes, unchanged)) break;
      assumptions = weaker;
    }
  }
  return assumptions;
}

/// The typical values of the sizes that set the pitch of inner axes. Rows and runs span constant pitches only.
SizeValues inner_sizes(const Boxes& boxes, const SizeValues& typical) {
  constexpr int64_t kOuterStride = 1 << 16;
  SizeValues sizes;
  const auto take = [&](const Polynomial& stride) {
    if (std::abs(stride.evaluate(typical)) >= kOuterStride) return;
    for (const auto& [monomial, factor] : stride.terms()) {
      for (const std::string& name : monomial) sizes[name] = typical.at(name);
    }
  };
  for (const auto& box : boxes) {
    for (const Axis& axis : box->axes) {
      take(axis.src_stride);
      take(axis.dst_stride);
    }
  }
  std::erase_if(sizes, [](const auto& size) { return size.second == 0; });
  return sizes;
}

double cost_of(const Variant& variant) {
  double cost = 0;
  for (const BoxPlan& box : variant.boxes) cost += box.cost * box.layout.bytes();
  return cost;
}

Team team_for(const Schedule& schedule, const std::vector<Layout>& layouts) {
  double bytes = 0;
  for (const Layout& layout : layouts) bytes += layout.bytes();
  Team team{.engine = schedule.engine.value_or(Engine::ldg)};
  team.specialized = schedule.specialized.value_or(schedule.consumer_warps.has_value());
  const int free_warps = kWarp - schedule.consumer_warps.value_or(0);
  team.dma_warps = schedule.dma_warps.value_or(team.specialized ? std::min(4, free_warps) : 8);
  team.consumer_warps =
      team.specialized ? schedule.consumer_warps.value_or(std::min(4, kWarp - team.dma_warps)) : team.dma_warps;
  int64_t tile_bytes = 16384;
  while (tile_bytes > 4096 && bytes < 264.0 * static_cast<double>(tile_bytes)) tile_bytes /= 2;
  team.bytes_per_thread = schedule.bytes_per_thread.value_or(
      std::clamp<int64_t>(round_up(tile_bytes / team.dma_threads(), kVector), kVector, 128));
  team.tiles_per_block = schedule.tiles_per_block.value_or(schedule.stages.value_or(1) > 1 ? 8 : 1);
  team.stages = std::min(team.tiles_per_block, schedule.stages.value_or(2));
  team.load_cache = schedule.load_cache.value_or(LoadCache::standard);
  team.store_cache = schedule.store_cache.value_or(StoreCache::standard);
  return team;
}

SearchLimits limits_for(const Team& team, ptx::Target target) {
  const SearchLimits limits{.tile_bytes = int64_t{team.dma_threads()} * team.bytes_per_thread,
                            .stage_bytes = (target.max_shared_bytes() - kStatusRecords) / team.stages};
  if (limits.tile_bytes > limits.stage_bytes) {
    throw InputError(fmt::format(
        "$.schedule: {} stages of {} warps with {} bytes per thread need {} bytes of shared memory, and a block on "
        "sm_{} has {}; lower stages, dma_warps or bytes_per_thread, or choose a newer --arch",
        team.stages, team.dma_warps, team.bytes_per_thread, limits.tile_bytes * team.stages, target.arch,
        target.max_shared_bytes() - kStatusRecords));
  }
  return limits;
}

}  // namespace

Plan make_plan(const Spec& spec, ptx::Target target, const WorkCounter& count) {
  const SizeValues typical = typical_sizes(spec.signature);
  Boxes boxes;
  for (Box& box : boxes_of(spec)) boxes.push_back(std::make_shared<const Box>(std::move(box)));
  const auto layouts_for = [&](const Assumptions& assumptions) {
    std::vector<Layout> layouts;
    for (const auto& box : boxes) layouts.push_back(layout_of(*box, assumptions, typical));
    return layouts;
  };

  const Assumptions usual = expected(spec, boxes, typical);
  Plan plan{.team = team_for(spec.schedule, layouts_for(usual))};
  require_engine(plan.team.engine, target);
  SearchLimits limits = limits_for(plan.team, target);
  const auto variant_for = [&](const Assumptions& assumptions, int tiles) {
    limits.tiles = std::max<int>(1, tiles / std::max<int>(1, static_cast<int>(boxes.size())));
    const std::vector<Layout> layouts = layouts_for(assumptions);
    Variant variant{assumptions};
    for (size_t k = 0; k < boxes.size(); ++k) {
      variant.boxes.push_back(search(boxes[k], layouts[k], plan.team, assumptions, limits, count).front());
    }
    return variant;
  };
  plan.variants.push_back(variant_for(usual, 6));
  if (const Assumptions pinned{usual.multiples, inner_sizes(boxes, typical)}; pinned != usual) {
    constexpr double kWorthItsCode = 0.98;
    Variant variant = variant_for(pinned, 6);
    if (cost_of(variant) < kWorthItsCode * cost_of(plan.variants.front()))
      plan.variants.insert(plan.variants.begin(), std::move(variant));
  }
  for (const BoxPlan& box : plan.variants.front().boxes) require_engine(plan.team.engine, box);
  if (const Assumptions any = promised(spec.signature); any != usual && !boxes.empty()) {
    // The variants share a launch, so this one must not cost the others their occupancy.
    limits.stage_bytes = std::min(limits.stage_bytes, std::max(stage_bytes(plan), limits.tile_bytes * 5 / 4));
    plan.variants.push_back(variant_for(any, 3));
  }
  return plan;
}

}  // namespace ptxdma::plan
