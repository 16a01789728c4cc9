#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ptx/program.hpp"

namespace ptxdma::ptx {

/// What the text calls each thing that a Program numbers. Instructions are spelled against these
/// alone, so that the same code can be printed into another scope.
struct Names {
  /// Empty for a register that no instruction mentions.
  std::vector<std::string> registers;
  std::vector<std::string> labels;
  std::vector<std::string> params;
  std::vector<std::string> globals;
  std::string shared;
};

/// Names made from the hints, distinct from each other, from the entry and from PTX's own words.
Names choose_names(const Program& program);

}  // namespace ptxdma::ptx
