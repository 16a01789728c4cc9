#include "plan/planner.hpp"

#include <algorithm>

#include "plan/cost.hpp"
#include "plan/engines.hpp"
#include "plan/load_cache.hpp"
#include "plan/teams.hpp"
#include "plan/versions.hpp"
#include "ptxdma/arguments.hpp"

namespace ptxdma::plan {
namespace {

double cost_of(const Variant& variant) {
  double cost = 0;
  for (const BoxPlan& box : variant.boxes) cost += box.cost * box.layout.bytes();
  return cost;
}

class Planner {
 public:
  Planner(const Spec& spec, ptx::Target target, const WorkCounter& count)
      : spec_(spec), target_(target), count_(count), typical_(typical_sizes(spec.signature)) {
    for (Box& box : boxes_of(spec)) boxes_.push_back(std::make_shared<const Box>(std::move(box)));
  }

  Plan plan() const {
    require_engine(spec_.schedule.engine.value_or(Engine::ldg), target_);
    const Versions versions = versions_of(spec_, boxes_);
    Plan plan{.team = best_team(versions.typical)};
    plan.variants.push_back(variant_for(versions.typical, plan.team, limits_for(plan.team), kTilesOfUsualVariant));
    for (const BoxPlan& box : plan.variants.front().boxes) require_engine(plan.team.engine, box);
    if (!spec_.schedule.load_cache) plan.team.load_cache = load_cache_for(plan.variants.front(), target_);
    plan.max_registers = register_limit(plan.team, plan.variants.front());
    if (!boxes_.empty()) add_other_variants(plan, versions);

    // Left to itself, ptxas splits a lone version's loads to save registers, and gives a size's arithmetic too many.
    // It chooses better than the estimate between versions that differ only in alignment, and where the general one
    // has to serve ordinary sizes too.
    const bool alike = plan.variants.size() == 2 && versions.typical.values.empty();
    if ((alike || affordable_variants() < 4) && plan.team.block_threads() <= kThreadsThatAlwaysFit)
      plan.max_registers = 0;
    return plan;
  }

 private:
  // How many tiles get costed in full, which sets the time that planning takes.
  static constexpr int kTilesOfUsualVariant = 6;
  static constexpr int kTilesOfOtherVariants = 2;
  static constexpr int kTilesPerTeam = 3;
  static constexpr double kLeastGainOfReshaping = 0.01;
  /// With as many registers as ptxas may give them.
  static constexpr int kThreadsThatAlwaysFit = 256;
  static constexpr int kToleratedSpills = 4;
  /// Over all the variants, as far as those can be left out. The time of ptxas grows faster than the code.
  static constexpr int kMostBoxesInAll = 20;

  static bool earns_its_code(const Variant& special, const Variant& general) {
    const auto engine = [](const BoxPlan& box) { return box.load.engine; };
    return cost_of(special) < 0.9 * cost_of(general) ||
           !std::ranges::equal(special.boxes, general.boxes, {}, engine, engine);
  }

  SearchLimits limits_for(const Team& team) const {
    return {team.tile_bytes(), stage_limit(team, target_), kTilesPerTeam, spec_.schedule.run_bytes,
            spec_.schedule.store_bytes};
  }

  /// The team that suits the largest box.
  Team best_team(const Assumptions& assumptions) const {
    Schedule schedule = spec_.schedule;
    const bool shaped = schedule.dma_warps || schedule.consumer_warps || schedule.bytes_per_thread || schedule.stages ||
                        schedule.tiles_per_block;
    std::vector<Layout> layouts;
    double bytes = 0;
    for (const auto& box : boxes_) bytes += layouts.emplace_back(layout_of(*box, assumptions, typical_)).bytes();
    if (boxes_.empty()) return team_choices(schedule, bytes, target_).front();
    if (!shaped) schedule.specialized = false;
    const auto largest = std::ranges::max_element(layouts, {}, &Layout::bytes) - layouts.begin();
    Team team;
    BoxPlan best{.cost = SearchLimits().cost_to_beat};
    const std::vector<Team> candidates = team_choices(schedule, bytes, target_);
    for (const Team& candidate : candidates) {
      SearchLimits limits = limits_for(candidate);
      limits.cost_to_beat = best.cost;
      // The largest tiles come in the most shapes, and only hard layouts get far with them.
      if (&candidate == &candidates.back()) limits.tiles = kTilesOfUsualVariant;
      BoxPlan plan = search(boxes_[largest], layouts[largest], candidate, assumptions, limits, count_);
      if (plan.cost >= best.cost) continue;
      best = std::move(plan);
      team = candidate;
    }
    if (shaped) return team;
    if (const auto other = reshaping(team, best); other && !spec_.schedule.specialized.value_or(false)) {
      SearchLimits limits = limits_for(other->team);
      limits.cost_to_beat = best.cost - kLeastGainOfReshaping;
      if (!other->needs_estimate ||
          search(boxes_[largest], layouts[largest], other->team, assumptions, limits, count_).cost <
              limits.cost_to_beat)
        return other->team;
    }
    return spec_.schedule.specialized.value_or(specializes_for_free(team, best)) ? specialized_twin(team, best) : team;
  }

  int64_t affordable_variants() const { return kMostBoxesInAll / std::max<int64_t>(1, std::ssize(boxes_)); }

  void add_other_variants(Plan& plan, const Versions& versions) const {
    SearchLimits limits = limits_for(plan.team);
    limits.stage_bytes = std::min(limits.stage_bytes, std::max(stage_bytes(plan), limits.tile_bytes * 5 / 4));
    const auto add = [&](const Assumptions& assumptions) {
      if (assumptions != plan.variants.back().assumptions) plan.variants.push_back(fitted(assumptions, plan, limits));
    };
    const int64_t affordable = affordable_variants();
    if (affordable >= 5) add(versions.typical_cells);
    if (affordable >= 3) add(versions.aligned);
    if (plan.variants.size() == 3 && !earns_its_code(plan.variants[1], plan.variants[2]))
      plan.variants.erase(plan.variants.begin() + 1);
    if (affordable >= 4 && versions.narrow != versions.general) {
      add(versions.narrow);
      // What is left is so rare that short code matters more than speed.
      limits.tile_bytes = std::min(limits.tile_bytes, int64_t{plan.team.dma_threads()} * 2 * kVector);
    }
    add(versions.general);
  }

  /// A smaller tile is better than spilling many registers.
  Variant fitted(const Assumptions& assumptions, const Plan& plan, SearchLimits limits) const {
    Variant variant = variant_for(assumptions, plan.team, limits, kTilesOfOtherVariants);
    if (registers_of(variant) <= plan.max_registers + kToleratedSpills) return variant;
    limits.tile_bytes = limits.tile_bytes * 3 / 4;
    return variant_for(assumptions, plan.team, limits, kTilesOfOtherVariants);
  }

  Variant variant_for(const Assumptions& assumptions, const Team& team, SearchLimits limits, int tiles) const {
    Variant variant{assumptions};
    for (const auto& box : boxes_) {
      limits.tiles = static_cast<int>(ceil_div(tiles, std::ssize(boxes_)));
      variant.boxes.push_back(search(box, layout_of(*box, assumptions, typical_), team, assumptions, limits, count_));
    }
    return variant;
  }

  const Spec& spec_;
  ptx::Target target_;
  const WorkCounter& count_;
  SizeValues typical_;
  Boxes boxes_;
};

}  // namespace

Plan make_plan(const Spec& spec, ptx::Target target, const WorkCounter& count) {
  return Planner(spec, target, count).plan();
}

}  // namespace ptxdma::plan
