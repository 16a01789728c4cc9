#include "feeds_gpu/loaded_feeds.hpp"

#include <cstdlib>

namespace ptxdma::testing {
namespace {

/// racecheck takes no notice of `bar.arrive`. With PTXDMA_WAIT_AT_ARRIVALS set, arrivals wait too, which DMA warps
/// with one stage allow.
Module load(Planned& planned, const feed::SourceFile& source, ptx::Target target) {
  const bool arrivals_wait = std::getenv("PTXDMA_WAIT_AT_ARRIVALS") != nullptr;
  if (arrivals_wait) {
    for (Feed& feed : planned.spec.feeds) {
      if (feed.schedule.specialized.value_or(true)) feed.schedule.stages = 1;
    }
    planned.plan = feed::make_plan(planned.spec, target);
  }
  auto [ptx, manifest] = feed::compile_module(planned.spec, planned.plan, source, target);
  constexpr std::string_view kArrive = "bar.arrive";
  for (size_t at = 0; arrivals_wait && (at = ptx.find(kArrive, at)) != std::string::npos;) {
    ptx.replace(at, kArrive.size(), "bar.sync");
  }
  return Module::from_text(ptx, write_manifest(manifest));
}

}  // namespace

LoadedFeeds::LoadedFeeds(const std::string& text, const feed::SourceFile& source)
    : planned(text, cli::target_for(gpu())), module(load(planned, source, cli::target_for(gpu()))) {}

}  // namespace ptxdma::testing
