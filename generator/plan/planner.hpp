#pragma once

#include "plan/plan.hpp"
#include "plan/search.hpp"
#include "ptx/printer.hpp"
#include "spec/spec.hpp"

namespace ptxdma::plan {

/// The plan points into `spec`. Throws InputError for a schedule that the target cannot run.
Plan make_plan(const Spec& spec, ptx::Target target, const WorkCounter& count);

}  // namespace ptxdma::plan
