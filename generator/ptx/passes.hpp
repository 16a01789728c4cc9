#pragma once

#include "ptx/program.hpp"

namespace ptxdma::ptx {

/// Drops instructions whose results reach no store, branch or barrier, and labels that nothing names.
void remove_dead_code(Program& program);
/// The most 32-bit words that straight-line code keeps at once, in the order in which it is written.
int register_pressure(const Program& program);
/// Throws InternalError for operands of the wrong type, and for the mistakes that ptxas lets through.
void validate(const Program& program);

}  // namespace ptxdma::ptx
