#pragma once

#include <string>

#include "ptx/printer.hpp"
#include "spec/spec.hpp"

namespace ptxdma {

/// The plan and what it costs, for people.
std::string explain(const Spec& spec, ptx::Target target);

}  // namespace ptxdma
