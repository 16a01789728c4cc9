#pragma once

#include "lower/builder.hpp"
#include "spec/spec.hpp"

namespace ptxdma::lower {

/// The coordinate in [0, extent) whose value a cell takes under edge, reflect, symmetric or wrap.
/// The cell lies at most `radius` outside.
Value fold(Builder& builder, Boundary boundary, const Value& coordinate, const Value& extent, int64_t radius);

}  // namespace ptxdma::lower
