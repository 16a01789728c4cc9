#pragma once

#include "cli/commands.hpp"
#include "ptx/printer.hpp"
#include "spec/feed_spec.hpp"

/// What `explain` and `check` do for a spec with feeds.
namespace ptxdma::cli {

void explain_feeds(const FeedSpec& spec, const Options& options, ptx::Target target);
void check_feeds(const FeedSpec& spec, const Options& options, ptx::Target target);

}  // namespace ptxdma::cli
