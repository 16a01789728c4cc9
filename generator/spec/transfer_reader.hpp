#pragma once

#include "spec/field.hpp"
#include "spec/scope.hpp"
#include "spec/spec.hpp"

namespace ptxdma {

/// All of a transfer but its views.
Transfer read_cells(const Field& field, Scope& scope);
Transfer read_transfer(const Field& field, Scope& scope);
/// For keys that only a feed would have: "unknown key" would suggest a typing mistake.
void refuse_feed_keys(const Field& object, const Words& keys);

}  // namespace ptxdma
