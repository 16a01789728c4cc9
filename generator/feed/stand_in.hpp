#pragma once

#include <vector>

#include "emulator/emulator.hpp"
#include "feed/plan.hpp"

namespace ptxdma::feed {

/// The feeds as moves to and from one more buffer, which has no bytes: enough of a spec to make random data for.
Spec as_moves(const FeedSpec& spec);

/// Emulates one feed over all its tiles, with the header's instructions and the loop's barrier protocol, against
/// compute warps that only copy each tile out of its stage or into it. Throws RunError for a fault or a wrong result.
Emulation check_feed(const FeedSpec& spec, const FeedPlan& plan, const SizeValues& sizes, Buffers before,
                     const std::vector<int>& misalignments = {});

}  // namespace ptxdma::feed
