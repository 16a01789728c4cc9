#pragma once

#include <optional>
#include <vector>

#include "plan/plan.hpp"
#include "ptx/printer.hpp"

namespace ptxdma::plan {

inline constexpr int kLargestTile = 32768;

/// The teams that keep to the schedule and suit a launch of this many bytes, by rising tile size. There is at
/// least one; throws InputError if the schedule needs more shared memory than the target has.
std::vector<Team> team_choices(const Schedule& schedule, double bytes, ptx::Target target);

/// Whether splitting the team into DMA and consumer warps costs no time. Half of a specialized block's warps idle,
/// which was measured to be slower on gathers, and on tiles that are large or take much work.
bool specializes_for_free(const Team& team, const BoxPlan& plan);

/// The specialized team that comes nearest in speed to one of the planner's own. Idle warps hold registers too, so each
/// role gets few warps with much to do. Where tiles take much work, one tile's loads overlap another's stores.
Team specialized_twin(const Team& team, const BoxPlan& plan);

struct Reshaping {
  Team team;
  /// It wins only where the estimate says so too.
  bool needs_estimate = false;
};

/// An unspecialized team outside `team_choices` that was measured to be faster on large plans like this one.
std::optional<Reshaping> reshaping(const Team& team, const BoxPlan& plan);

/// The most that one stage may take.
int64_t stage_limit(const Team& team, ptx::Target target);

}  // namespace ptxdma::plan
