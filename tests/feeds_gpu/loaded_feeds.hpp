#pragma once

#include <string>

#include "feeds/cases.hpp"
#include "gpu/harness.hpp"

namespace ptxdma::testing {

/// A spec with a kernel, compiled for the GPU and loaded by way of its manifest's text.
struct LoadedFeeds {
  LoadedFeeds(const std::string& text, const feed::SourceFile& source);

  Planned planned;
  Module module;
};

}  // namespace ptxdma::testing
