#pragma once

#include <string>

#include "ptx/program.hpp"
#include "ptx/target.hpp"

namespace ptxdma::ptx {

/// Ten times the lowest `.version` that serves the program on the target.
int ptx_version(const Program& program, Target target);
/// Throws InputError when the program asks for something that the target lacks.
std::string print(const Program& program, Target target);

}  // namespace ptxdma::ptx
