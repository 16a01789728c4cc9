#pragma once

#include <memory>
#include <vector>

#include "plan/layout.hpp"

namespace ptxdma::plan {

using Boxes = std::vector<std::shared_ptr<const Box>>;

/// The arguments that a kernel may have a version for, from the most particular. Neighbours may be equal.
struct Versions {
  /// Aligned pointers, and the typical value of every size that sets a pitch.
  Assumptions typical;
  /// Only of the sizes that set a short pitch.
  Assumptions typical_cells;
  /// Pointers as allocators give them, and sizes as round as the typical ones.
  Assumptions aligned;
  /// Any pointers, and any sizes that keep pitches in 32 bits.
  Assumptions narrow;
  /// All that the spec allows.
  Assumptions general;
};

Versions versions_of(const Spec& spec, const Boxes& boxes);

}  // namespace ptxdma::plan
