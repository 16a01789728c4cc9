#pragma once

#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace ptxdma::plan {

/// Lines of ASCII with none of the spec's free text, fit for a comment in the PTX.
std::vector<std::string> describe(const Spec& spec, const Plan& plan);

/// What sets a version of the kernel apart from the one that serves all arguments.
std::string describe(const Assumptions& version, const Assumptions& general);

}  // namespace ptxdma::plan
