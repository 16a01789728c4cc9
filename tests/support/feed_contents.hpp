#pragma once

#include "feed/stand_in.hpp"

namespace ptxdma::testing {

/// Of each buffer of a spec with feeds, with indices in range.
inline Buffers random_contents(const FeedSpec& spec, const SizeValues& sizes, uint64_t seed = 1) {
  Buffers contents = random_buffers(feed::as_moves(spec), sizes, seed);
  contents.resize(spec.signature.buffers.size());
  return contents;
}

}  // namespace ptxdma::testing
