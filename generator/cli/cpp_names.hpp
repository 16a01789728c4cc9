#pragma once

#include <string>
#include <vector>

namespace ptxdma::cli {

/// Spells distinct C identifiers as distinct names that C++ lets a program declare. Most stay as they are. A keyword or
/// standard macro gains a trailing underscore, and a name reserved for compilers, such as `_Pragma`, the prefix `x`.
std::vector<std::string> cpp_names(const std::vector<std::string>& identifiers);

}  // namespace ptxdma::cli
