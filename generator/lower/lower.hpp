#pragma once

#include "plan/cost.hpp"
#include "plan/plan.hpp"
#include "ptx/program.hpp"

namespace ptxdma::lower {

/// The kernel for a plan, for the grid that `grid` describes.
ptx::Program lower(const Spec& spec, const plan::Plan& plan, const std::vector<GridShare>& grid);

/// A plan::WorkCounter, once bound to a signature.
plan::Work count_work(const Signature& signature, const plan::BoxPlan& plan, const plan::Team& team,
                      const plan::Assumptions& assumptions);

}  // namespace ptxdma::lower
