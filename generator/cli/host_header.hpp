#pragma once

#include <string>
#include <vector>

#include "ptxdma/manifest.hpp"

namespace ptxdma::cli {

struct PrintedModule {
  std::string ptx;
  Manifest manifest;
};

/// A C++ header that embeds one spec's modules, one for each target, and launches them with named arguments.
std::string host_header(const std::vector<PrintedModule>& modules);

}  // namespace ptxdma::cli
