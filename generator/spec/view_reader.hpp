#pragma once

#include "spec/field.hpp"
#include "spec/scope.hpp"
#include "spec/spec.hpp"

namespace ptxdma {

/// Each reads one side of a transfer whose dtype, shape, halo and permutation are already known.
View read_source(const Field& field, const Transfer& transfer, Scope& scope);
View read_destination(const Field& field, const Transfer& transfer, Scope& scope);

}  // namespace ptxdma
