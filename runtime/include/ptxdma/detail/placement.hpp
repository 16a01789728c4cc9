#pragma once

#include <optional>
#include <span>

#include "ptxdma/detail/overlap.hpp"
#include "ptxdma/manifest.hpp"

namespace ptxdma {

/// A footprint at given sizes.
struct Placement {
  const Footprint* footprint = nullptr;
  /// With every row that an index could choose.
  ByteBox box;
  std::optional<size_t> indexed_axis;
  /// Whether the indexed axis runs towards lower addresses.
  bool rows_descend = false;

  /// The box cut down to rows `low` to `high` of the indexed axis, if there is one.
  ByteBox rows(int64_t low, int64_t high) const;
};

bool any_zero(std::span<const Polynomial> extents, const SizeValues& sizes);

/// Nothing, when no byte is touched. Throws InputError for a view that is too large or reaches below its pointer.
std::optional<Placement> place(const Footprint& footprint, const SizeValues& sizes);

}  // namespace ptxdma
