#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "arithmetic.hpp"
#include "plan/box.hpp"

namespace ptxdma::plan {

/// Numbers up to this leave room in 32 bits for a sum.
inline constexpr int64_t kNarrow = int64_t{1} << 30;

/// What one version of a kernel knows of its arguments.
struct Assumptions {
  /// Per parameter, a power of two that divides it.
  std::map<std::string, int, std::less<>> multiples;
  /// Sizes that are known outright.
  SizeValues values;
  /// Extents and strides, less their constant terms, that lie within kNarrow of zero.
  std::vector<Polynomial> narrow;

  bool operator==(const Assumptions&) const = default;
};

Polynomial with_known_sizes(const Polynomial& value, const SizeValues& known);
/// Without its constant term.
Polynomial variable_part(const Polynomial& value);

/// What is known of an address's low bits: it is `value` plus some multiple of `modulus`, a power of two.
struct Residue {
  int modulus = kSector;
  int value = 0;

  Residue plus(int64_t bytes) const { return {modulus, static_cast<int>(floor_mod(value + bytes, modulus))}; }
  Residue plus_multiples_of(int grain) const { return Residue{std::min(modulus, grain), value}.plus(0); }
  /// The largest power of two that divides every such address.
  int grain() const { return grain_of(value, modulus); }
  /// The furthest that such an address lies past a multiple of `unit`.
  int furthest_past(int unit) const { return modulus >= unit ? value % unit : unit - modulus + value; }
};

enum class Side { source, destination };

/// An axis as plain numbers: those of the typical sizes, and what holds for all sizes.
struct AxisLayout {
  int64_t extent = 1;
  int64_t src_stride = 0;
  int64_t dst_stride = 0;
  bool fixed_extent = true;
  /// Powers of two, up to a sector, that divide these at every size.
  int extent_grain = 1;
  int src_grain = 1;
  int dst_grain = 1;
  /// The source stride is constant and no index chooses the rows, so one load may span the axis.
  bool loads_as_run = true;
  /// Source addresses advance by that constant stride at every position, the halo's included.
  bool affine = true;
  bool padded = false;
  bool src_indexed = false;
  bool dst_indexed = false;
  /// How many rows an index chooses from.
  int64_t src_rows = 1;
  int64_t dst_rows = 1;
  /// A row of a tile may hold all that the source's index chooses from.
  bool choices_are_fixed = false;
  /// Cells of the halo that repeat cells of the interior.
  int64_t folded_cells = 0;
  /// The interior's positions, where a constant extent holds it and both sides of its halo. Otherwise empty.
  int64_t interior_begin = 0;
  int64_t interior_end = 0;

  int64_t stride(Side side) const { return side == Side::source ? src_stride : dst_stride; }
  bool indexed(Side side) const { return side == Side::source ? src_indexed : dst_indexed; }
  int64_t rows(Side side) const { return side == Side::source ? src_rows : dst_rows; }
};

/// What the planner needs of a box.
struct Layout {
  int element = 1;
  std::vector<AxisLayout> axes;
  /// Axes by rising source stride.
  std::vector<int> source_order;
  /// The first `chain` axes are contiguous in the destination, with constant strides.
  int chain = 1;
  /// Of position zero, with halo coordinates left unfolded.
  Residue src_start;
  Residue dst_start;
  /// The widest access that is aligned on both sides wherever a cell starts or ends.
  int granule = 1;

  int rank() const { return static_cast<int>(axes.size()); }
  double bytes() const;
  /// How many bytes of the source the box covers before the first gap.
  int64_t dense_source_bytes() const;
  /// Of every destination address whose coordinates on the axes below `axis` are zero.
  Residue dst_start_from(int axis) const;
};

Layout layout_of(const Box& box, const Assumptions& assumptions, const SizeValues& typical);

}  // namespace ptxdma::plan
