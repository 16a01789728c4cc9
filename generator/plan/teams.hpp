#pragma once

#include <vector>

#include "plan/plan.hpp"
#include "ptx/printer.hpp"

namespace ptxdma::plan {

/// The teams that keep to the schedule and suit a launch of this many bytes, by rising tile size. There is at
/// least one; throws InputError if the schedule needs more shared memory than the target has.
std::vector<Team> team_choices(const Schedule& schedule, double bytes, ptx::Target target);

/// The most that one stage may take.
int64_t stage_limit(const Team& team, ptx::Target target);

}  // namespace ptxdma::plan
