#include "plan/search.hpp"

#include <algorithm>

#include "plan/shared_layout.hpp"
#include "plan/sweeps.hpp"
#include "plan/tiles.hpp"

namespace ptxdma::plan {
namespace {

/// No plan is worth costing for a smaller gain.
constexpr double kNoise = 0.004;
/// Instructions lowered, which is where the time goes.
constexpr int64_t kEffortPerTile = 2000;
/// With fewer, a table has nothing to gain.
constexpr double kFewInstructions = 115;

bool table_fits(const BoxPlan& plan) {
  const int pieces = plan.store.word / plan.store.piece;
  return !plan.pulls_constant() && pieces >= 2 && pieces <= 8 && plan.shared.bytes <= UINT16_MAX &&
         plan.tile.run_bytes <= 4096;
}

/// Partial sectors matter when the contiguous stretches between them are short.
bool wants_prefetch(const Layout& layout) {
  const AxisLayout& last = layout.axes[layout.chain - 1];
  const int64_t chain_bytes = last.extent * last.dst_stride;
  const bool partial = layout.dst_start_from(layout.chain).grain() < kSector || chain_bytes % kSector != 0;
  if (!partial || layout.chain == layout.rank() || chain_bytes > 4096) return false;
  // Single cells that indices scatter tend to fill each other's sectors soon.
  return chain_bytes >= kSector || !layout.axes[layout.chain].dst_indexed;
}

/// A batch takes code and registers, so only edges that would hold up many tiles get one.
int edge_loads_for(const BoxPlan& plan, const Team& team) {
  constexpr int64_t kMostLoads = 4;
  const Edges edges = edges_of(plan);
  const int64_t rounds = ceil_div(edges.granules, team.consumer_threads());
  if (edges.tiles * static_cast<double>(rounds - 1) < 1.5) return 1;
  return static_cast<int>(ceil_div(rounds, ceil_div(rounds, kMostLoads)));
}

/// Nearness is by ratio.
template <typename Choice, typename Measure>
void keep_nearest(std::vector<Choice>& choices, std::optional<int> wanted, Measure measure) {
  if (!wanted) return;
  const auto distance = [&](const Choice& choice) {
    const auto ratio = static_cast<double>(measure(choice)) / *wanted;
    return std::max(ratio, 1 / ratio);
  };
  const double least = distance(std::ranges::min(choices, {}, distance));
  std::erase_if(choices, [&](const Choice& choice) { return distance(choice) > least; });
}

}  // namespace

std::vector<BoxPlan> search(const std::shared_ptr<const Box>& box, const Layout& layout, const Team& team,
                            const Assumptions& assumptions, SearchLimits limits, const WorkCounter& count) {
  std::vector<TileChoice> tiles = tile_choices(layout, limits.tile_bytes);
  keep_nearest(tiles, limits.run_bytes, [](const TileChoice& choice) { return choice.tile.run_bytes; });
  std::ranges::stable_sort(tiles, {}, [&](const TileChoice& choice) { return least_time(layout, choice.tile); });
  tiles.resize(std::min<size_t>(tiles.size(), limits.tiles));

  std::vector<BoxPlan> plans;
  int64_t effort = 0;
  double least_cost = limits.cost_to_beat;
  const auto consider = [&](BoxPlan& plan) {
    const Work work = count(plan, team, assumptions);
    effort += work.load_instructions + work.store_instructions;
    plan.demand = demand_of(plan, team, work);
    plan.cost = relative_time(plan.demand);
    if (plan.load.engine == team.engine) least_cost = std::min(least_cost, plan.cost);
    plans.push_back(plan);
    return plan.demand.instructions;
  };
  for (const auto& [tile, chunk] : tiles) {
    const double bound = least_time(layout, tile) + kNoise;
    std::vector<LoadPass> loads = load_choices(layout, tile, chunk, team.dma_threads());
    if (team.engine != Engine::ldg) {
      const int widest = widest_shared_store(layout, tile, team.engine == Engine::bulk ? kVector : std::max(chunk, 4));
      if (const auto load = async_load(layout, tile, team.engine, widest, team.dma_threads())) loads = {*load};
    }
    std::vector<StorePass> stores = store_choices(layout, tile, team.consumer_threads());
    keep_nearest(stores, limits.store_bytes, [](const StorePass& store) { return store.word; });
    for (const StorePass& store : stores) {
      for (const LoadPass& load : loads) {
        if (!plans.empty() && (bound >= least_cost || effort > kEffortPerTile * limits.tiles)) break;
        BoxPlan plan{.box = box, .layout = layout, .tile = tile, .load = load, .store = store};
        plan.store.prefetch = wants_prefetch(layout);
        plan.store.edge_loads = edge_loads_for(plan, team);
        lay_out_shared(plan, team);
        if (plan.shared.bytes > limits.stage_bytes) continue;
        if (consider(plan) < kFewInstructions || !table_fits(plan)) continue;
        plan.store.table = true;
        consider(plan);
      }
    }
  }
  if (plans.empty()) {
    limits.tile_bytes = limits.tile_bytes * 3 / 4;
    return search(box, layout, team, assumptions, limits, count);
  }
  std::ranges::stable_sort(plans, {},
                           [&](const BoxPlan& plan) { return std::pair(plan.load.engine != team.engine, plan.cost); });
  return plans;
}

}  // namespace ptxdma::plan
