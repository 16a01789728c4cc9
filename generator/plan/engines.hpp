#pragma once

#include <string_view>

#include "plan/plan.hpp"
#include "ptx/printer.hpp"

namespace ptxdma::plan {

/// As a spec spells it.
std::string_view name_of(Engine engine);

/// Both throw InputError, saying why, if the engine that the spec asks for cannot be had.
void require_engine(Engine engine, ptx::Target target);
void require_engine(Engine engine, const BoxPlan& plan);

}  // namespace ptxdma::plan
