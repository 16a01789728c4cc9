#pragma once

#include <string>
#include <string_view>

#include "ptx/program.hpp"

namespace ptxdma::ptx {

/// A GPU generation, and what its PTX may use.
struct Target {
  int arch = 75;
  /// Reads "sm_90". Throws InputError for a name that is no known target from sm_75 up.
  static Target parse(std::string_view name);
  int max_shared_bytes() const;
};

/// Ten times the lowest `.version` that serves the program on the target.
int ptx_version(const Program& program, Target target);
/// Throws InputError when the program asks for something that the target lacks.
std::string print(const Program& program, Target target);

}  // namespace ptxdma::ptx
