#pragma once

#include <string>
#include <vector>

#include "feed/plan.hpp"

namespace ptxdma::feed {

/// The plan in words, a line each.
std::vector<std::string> describe(const FeedSpec& spec, const Plan& plan);
/// The text of NAME.cuh.
std::string write_header(const FeedSpec& spec, const Plan& plan, ptx::Target target);

/// The entry point that `write_entry` defines. The spec's own name may mean something else in C++.
inline constexpr std::string_view kEntry = "ptxdma_entry";
/// A whole translation unit: the user's source, and an entry point that calls its NAME_block.
std::string write_entry(const FeedSpec& spec, const Plan& plan, const std::string& source);

}  // namespace ptxdma::feed
