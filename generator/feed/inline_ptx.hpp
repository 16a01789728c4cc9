#pragma once

#include <string>

#include "feed/phases.hpp"

namespace ptxdma::feed {

/// What the header calls a buffer and a size. With a suffix, no name of the user's is a keyword or a common macro.
std::string pointer_member(const std::string& buffer);
std::string size_member(const std::string& size);

/// A phase as one `asm` statement over the variables `arguments`, `origin`, `thread`, `stage` and `data`.
/// Empty if the phase has nothing to do.
std::string inline_ptx(const FeedSpec& spec, const Plan& plan, const FeedPlan& feed, Phase phase);

}  // namespace ptxdma::feed
