#pragma once

#include "plan/plan.hpp"

namespace ptxdma::plan {

/// Sets `plan.shared` to the pitches and skew with the fewest bank conflicts, and `plan.store.piece` to match.
void lay_out_shared(BoxPlan& plan, const Team& team);

/// The mean wavefronts of one warp's access: a store of the load pass, or a load of `bytes` by the store pass.
double wavefronts_per_write(const BoxPlan& plan);
double wavefronts_per_read(const BoxPlan& plan, int bytes);

}  // namespace ptxdma::plan
