#pragma once

#include <optional>
#include <span>

#include "overlap.hpp"
#include "ptxdma/manifest.hpp"

namespace ptxdma {

/// A footprint at given sizes.
struct Placement {
  const Footprint* footprint = nullptr;
  /// With every row that an index could choose.
  ByteBox box;
  std::optional<size_t> indexed_axis;
};

bool any_zero(std::span<const Polynomial> extents, const SizeValues& sizes);

/// Nothing, when no byte is touched. Throws InputError for a view that is too large or reaches below its pointer.
std::optional<Placement> place(const Footprint& footprint, const SizeValues& sizes);

}  // namespace ptxdma
