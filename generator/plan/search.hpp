#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>

#include "plan/cost.hpp"
#include "plan/plan.hpp"

namespace ptxdma::plan {

/// Lowers a plan's main passes and counts them, so that the planner keeps no model of the lowering.
using WorkCounter = std::function<Work(const BoxPlan&, const Team&, const Assumptions&)>;

struct SearchLimits {
  /// Of the loads in flight per block.
  int64_t tile_bytes = 0;
  int64_t stage_bytes = 0;
  /// How many tiles to cost in full.
  int tiles = 1;
  /// Where given, only the choices that come nearest.
  std::optional<int> run_bytes;
  std::optional<int> store_bytes;
  /// The search stops early where it cannot do better.
  double cost_to_beat = std::numeric_limits<double>::max();
};

/// The cheapest plan for a box that keeps to the limits, with the team's engine if any can use it.
BoxPlan search(const std::shared_ptr<const Box>& box, const Layout& layout, const Team& team,
               const Assumptions& assumptions, SearchLimits limits, const WorkCounter& count);

}  // namespace ptxdma::plan
