#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ptxdma::cli {

struct SizeSweep {
  std::string name;
  std::vector<int64_t> values;
};

/// Reads `--sweep`: NAME= and a list, with commas, of values and of inclusive ranges FIRST:LAST or FIRST:LAST:STEP.
SizeSweep parse_sweep(const std::string& text);

}  // namespace ptxdma::cli
