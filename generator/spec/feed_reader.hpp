#pragma once

#include "spec/feed_spec.hpp"
#include "spec/field.hpp"

namespace ptxdma {

/// Whether any transfer has "shared" for its source or destination.
bool has_feeds(const Field& root);
FeedSpec read_feeds(const Field& root);

}  // namespace ptxdma
