#include "plan/search.hpp"

#include <algorithm>

#include "plan/shared_layout.hpp"
#include "plan/sweeps.hpp"
#include "plan/tiles.hpp"

namespace ptxdma::plan {
namespace {

/// No plan is worth costing for a smaller gain.
constexpr double kNoise = 0.004;
/// The cost's weights were fitted to the usual handling of halos.
constexpr double kLeastGainOfOtherHalos = 0.04;
/// Instructions lowered, which is where the time goes.
constexpr int64_t kEffortPerTile = 2000;
/// With fewer, a table has nothing to gain.
constexpr double kFewInstructions = 115;

bool table_fits(const BoxPlan& plan) {
  const int pieces = plan.store.word / plan.store.piece;
  const auto same_in_every_tile = [&](int k) { return k > plan.tile.cut || holds_framed(plan.layout, plan.tile, k); };
  return std::ranges::all_of(plan.tile.pulled_halos, same_in_every_tile) && !plan.tile.pulled_gather &&
         plan.store.rotation_period == 0 && pieces >= 2 && pieces <= 8 && plan.shared.bytes <= UINT16_MAX &&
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
  if (!wanted || choices.empty()) return;
  const auto distance = [&](const Choice& choice) {
    const auto ratio = static_cast<double>(measure(choice)) / *wanted;
    return std::max(ratio, 1 / ratio);
  };
  const double least = distance(std::ranges::min(choices, {}, distance));
  std::erase_if(choices, [&](const Choice& choice) { return distance(choice) > least; });
}

class Search {
 public:
  Search(const std::shared_ptr<const Box>& box, const Layout& layout, const Team& team, const Assumptions& assumptions,
         const SearchLimits& limits, const WorkCounter& count)
      : box_(box), layout_(layout), team_(team), assumptions_(assumptions), limits_(limits), count_(count) {}

  std::optional<BoxPlan> best() {
    for (const Pulls pulls : pull_choices(layout_)) {
      margin_ = best_ && !pulls.gather ? kLeastGainOfOtherHalos * best_->cost : 0;
      try_tiles(pulls);
    }
    return best_;
  }

 private:
  void try_tiles(Pulls pulls) {
    std::vector<TileChoice> tiles = tile_choices(layout_, limits_.tile_bytes, pulls);
    keep_nearest(tiles, limits_.run_bytes, [](const TileChoice& choice) { return choice.tile.run_bytes; });
    std::ranges::stable_sort(tiles, {}, [&](const TileChoice& choice) { return least_time(layout_, choice.tile); });
    tiles.resize(std::min<size_t>(tiles.size(), limits_.tiles));
    effort_ = 0;
    for (const TileChoice& choice : tiles) try_passes(choice);
  }

  void try_passes(const TileChoice& choice) {
    const Tile& tile = choice.tile;
    const double bound = least_time(layout_, tile) + kNoise;
    if (is_settled(bound)) return;
    const std::vector<LoadPass> loads = loads_for(choice);
    std::vector<StorePass> stores = store_choices(layout_, tile, team_.consumer_threads());
    keep_nearest(stores, limits_.store_bytes, [](const StorePass& store) { return store.word; });
    for (const StorePass& store : stores) {
      for (const LoadPass& load : loads) {
        if (is_settled(bound)) return;
        BoxPlan plan{.box = box_, .layout = layout_, .tile = tile, .load = load, .store = store};
        plan.store.prefetch = wants_prefetch(layout_);
        plan.store.edge_loads = edge_loads_for(plan, team_);
        lay_out_shared(plan, team_);
        if (plan.shared.bytes > limits_.stage_bytes) continue;
        consider(plan);
        if (plan.demand.instructions < kFewInstructions || !table_fits(plan)) continue;
        plan.store.table = true;
        consider(plan);
      }
    }
  }

  std::vector<LoadPass> loads_for(const TileChoice& choice) const {
    const auto& [tile, chunk] = choice;
    if (team_.engine != Engine::ldg) {
      const int widest =
          widest_shared_store(layout_, tile, team_.engine == Engine::bulk ? kVector : std::max(chunk, 4));
      if (const auto load = async_load(layout_, tile, team_.engine, widest, team_.dma_threads())) return {*load};
    }
    return load_choices(layout_, tile, chunk, team_.dma_threads());
  }

  bool has_engine(const BoxPlan& plan) const { return plan.load.engine == team_.engine; }

  /// Whether to stop short of plans that cost at least `bound`.
  bool is_settled(double bound) const {
    if (!best_) return false;
    return effort_ > kEffortPerTile * limits_.tiles || bound >= limits_.cost_to_beat ||
           (has_engine(*best_) && bound + margin_ >= best_->cost);
  }

  void consider(BoxPlan& plan) {
    const Work work = count_(plan, team_, assumptions_);
    effort_ += work.load_instructions + work.store_instructions;
    plan.demand = demand_of(plan, team_, work);
    plan.cost = relative_time(plan.demand);
    if (best_ && std::pair(!has_engine(plan), plan.cost + margin_) >= std::pair(!has_engine(*best_), best_->cost))
      return;
    best_ = plan;
    margin_ = 0;
  }

  const std::shared_ptr<const Box>& box_;
  const Layout& layout_;
  const Team& team_;
  const Assumptions& assumptions_;
  const SearchLimits& limits_;
  const WorkCounter& count_;
  std::optional<BoxPlan> best_;
  /// By which a plan must beat that one.
  double margin_ = 0;
  int64_t effort_ = 0;
};

}  // namespace

BoxPlan search(const std::shared_ptr<const Box>& box, const Layout& layout, const Team& team,
               const Assumptions& assumptions, SearchLimits limits, const WorkCounter& count) {
  for (;; limits.tile_bytes = limits.tile_bytes * 3 / 4) {
    if (auto plan = Search(box, layout, team, assumptions, limits, count).best()) return *std::move(plan);
  }
}

}  // namespace ptxdma::plan
