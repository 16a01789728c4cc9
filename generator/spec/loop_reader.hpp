#pragma once

#include <vector>

#include "spec/feed_spec.hpp"
#include "spec/field.hpp"
#include "spec/scope.hpp"

namespace ptxdma {

/// Also reads each transfer's "axes" into its feed.
Loop read_loop(const Field& field, const std::vector<Field>& transfers, std::vector<Feed>& feeds, Scope& scope);

}  // namespace ptxdma
