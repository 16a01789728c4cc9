#pragma once

#include <string>

#include "feed/nvrtc.hpp"
#include "feed/plan.hpp"
#include "ptxdma/manifest.hpp"

namespace ptxdma::feed {

struct UserModule {
  std::string ptx;
  Manifest manifest;
};

/// Reads the source of a spec's kernel. Throws InputError.
SourceFile read_source_file(const FeedSpec& spec, const std::filesystem::path& spec_file);
/// Compiles it with the spec's header, into a module that the runtime loads like a move.
UserModule compile_module(const FeedSpec& spec, const Plan& plan, const SourceFile& source, ptx::Target target);

}  // namespace ptxdma::feed
