#include "feeds_gpu/loaded_feeds.hpp"

namespace ptxdma::testing {
namespace {

Module load(const Planned& planned, const feed::SourceFile& source, ptx::Target target) {
  const auto [ptx, manifest] = feed::compile_module(planned.spec, planned.plan, source, target);
  return Module::from_text(ptx, write_manifest(manifest));
}

}  // namespace

LoadedFeeds::LoadedFeeds(const std::string& text, const feed::SourceFile& source)
    : planned(text, cli::target_for(gpu())), module(load(planned, source, cli::target_for(gpu()))) {}

}  // namespace ptxdma::testing
