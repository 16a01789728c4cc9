#pragma once

#include "plan/plan.hpp"
#include "ptx/target.hpp"

namespace ptxdma::plan {

/// The cache hint that suits the loads of every box, or none.
LoadCache load_cache_for(const Variant& variant, ptx::Target target);

}  // namespace ptxdma::plan
