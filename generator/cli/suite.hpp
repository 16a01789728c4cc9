#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spec/spec.hpp"

namespace ptxdma::cli {

/// A spec that has been found, but not yet read.
struct SpecSource {
  /// FILE, or FILE:LINE in a suite.
  std::string origin;
  std::optional<std::string> line;

  Spec read() const;
};

/// A file named *.jsonl is a suite, with a spec on each line that is not blank or a // comment. Any other is one spec.
/// Throws InputError for a suite that is empty or cannot be read.
std::vector<SpecSource> specs_in(const std::string& path);

}  // namespace ptxdma::cli
