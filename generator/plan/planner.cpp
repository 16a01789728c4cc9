#include "plan/planner.hpp"

#include <algorithm>

#include "plan/engines.hpp"
#include "plan/teams.hpp"
#include "ptxdma/arguments.hpp"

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

/// Where rows end inside cache lines, the next tile along the source wants the rest of each line. Elsewhere,
/// fetching whole lines gains nothing, and on gathers it wastes much.
LoadCache load_cache_for(const Variant& variant, ptx::Target target) {
  const auto gains = [](const BoxPlan& plan) {
    const Tile& tile = plan.tile;
    const bool continues = tile.extent[tile.stretch_axis] < plan.layout.axes[tile.stretch_axis].extent;
    return continues && tile.stretch_bytes <= 512 && tile.row_start.grain() < kVector && !plan.box->transfer->src.index;
  };
  const bool hinted = target.arch >= 80 && !variant.boxes.empty() && std::ranges::all_of(variant.boxes, gains);
  return hinted ? LoadCache::l2_128 : LoadCache::standard;
}

class Planner {
 public:
  Planner(const Spec& spec, ptx::Target target, const WorkCounter& count)
      : spec_(spec), target_(target), count_(count), typical_(typical_sizes(spec.signature)) {
    for (Box& box : boxes_of(spec)) boxes_.push_back(std::make_shared<const Box>(std::move(box)));
  }

  Plan plan() const {
    require_engine(spec_.schedule.engine.value_or(Engine::ldg), target_);
    const Assumptions usual = expected(spec_, boxes_, typical_);
    const Assumptions pinned{usual.multiples, inner_sizes(boxes_, typical_)};
    Plan plan{.team = best_team(pinned)};
    SearchLimits limits = limits_for(plan.team);
    plan.variants.push_back(variant_for(pinned, plan.team, limits, kTilesOfUsualVariant));
    for (const BoxPlan& box : plan.variants.front().boxes) require_engine(plan.team.engine, box);

    if (!spec_.schedule.load_cache) plan.team.load_cache = load_cache_for(plan.variants.front(), target_);

    // The variants share a launch, so the others must not cost the first its occupancy.
    limits.stage_bytes = std::min(limits.stage_bytes, std::max(stage_bytes(plan), limits.tile_bytes * 5 / 4));
    if (usual != pinned) {
      plan.variants.push_back(variant_for(usual, plan.team, limits, kTilesOfOtherVariants));
      if (!earns_its_code(plan.variants.front(), plan.variants.back())) plan.variants.erase(plan.variants.begin());
    }
    if (const Assumptions any = promised(spec_.signature); any != usual && !boxes_.empty()) {
      plan.variants.push_back(variant_for(any, plan.team, limits, kTilesOfOtherVariants));
    }
    return plan;
  }

 private:
  // How many tiles get costed in full, which sets the time that planning takes.
  static constexpr int kTilesOfUsualVariant = 6;
  static constexpr int kTilesOfOtherVariants = 2;
  static constexpr int kTilesPerTeam = 3;

  static bool earns_its_code(const Variant& special, const Variant& general) {
    const auto engine = [](const BoxPlan& box) { return box.load.engine; };
    return cost_of(special) < 0.98 * cost_of(general) ||
           !std::ranges::equal(special.boxes, general.boxes, {}, engine, engine);
  }

  SearchLimits limits_for(const Team& team) const {
    return {team.tile_bytes(), stage_limit(team, target_), kTilesPerTeam, spec_.schedule.run_bytes,
            spec_.schedule.store_bytes};
  }

  /// The team that suits the largest box.
  Team best_team(const Assumptions& assumptions) const {
    std::vector<Layout> layouts;
    double bytes = 0;
    for (const auto& box : boxes_) bytes += layouts.emplace_back(layout_of(*box, assumptions, typical_)).bytes();
    if (boxes_.empty()) return team_choices(spec_.schedule, bytes, target_).front();
    const auto largest = std::ranges::max_element(layouts, {}, &Layout::bytes) - layouts.begin();
    const auto plan_with = [&](const Team& team, double cost_to_beat) {
      SearchLimits limits = limits_for(team);
      limits.cost_to_beat = cost_to_beat;
      return search(boxes_[largest], layouts[largest], team, assumptions, limits, count_).front();
    };
    Team team;
    BoxPlan best{.cost = SearchLimits().cost_to_beat};
    for (const Team& candidate : team_choices(spec_.schedule, bytes, target_)) {
      BoxPlan plan = plan_with(candidate, best.cost);
      if (plan.cost >= best.cost) continue;
      best = std::move(plan);
      team = candidate;
    }
    if (spec_.schedule.specialized || team.specialized || !specializes_for_free(team, best)) return team;
    Schedule specialized = spec_.schedule;
    specialized.specialized = true;
    for (const Team& twin : team_choices(specialized, bytes, target_)) {
      if (twin.tile_bytes() == team.tile_bytes()) return twin;
    }
    return team;
  }

  Variant variant_for(const Assumptions& assumptions, const Team& team, SearchLimits limits, int tiles) const {
    Variant variant{assumptions};
    for (const auto& box : boxes_) {
      limits.tiles = static_cast<int>(ceil_div(tiles, std::ssize(boxes_)));
      variant.boxes.push_back(
          search(box, layout_of(*box, assumptions, typical_), team, assumptions, limits, count_).front());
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
