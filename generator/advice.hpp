#pragma once

#include <string>
#include <vector>

#include "forecast.hpp"

namespace ptxdma {

/// Changes to a spec's arrays that would make it faster, as sentences.
std::vector<std::string> advice(const Spec& spec, const plan::Plan& plan, const Forecast& forecast);

}  // namespace ptxdma
