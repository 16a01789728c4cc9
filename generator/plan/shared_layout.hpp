#pragma once

#include "plan/plan.hpp"

namespace ptxdma::plan {

/// Sets `plan.shared` to the pitches and skew with the fewest bank conflicts, and the store's piece and rotation to
/// match.
void lay_out_shared(BoxPlan& plan, const Team& team);

}  // namespace ptxdma::plan
