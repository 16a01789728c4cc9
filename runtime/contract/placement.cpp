#include "ptxdma/detail/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "ptxdma/detail/blaming.hpp"
#include "ptxdma/errors.hpp"

namespace ptxdma {
namespace {

int64_t bounded(__int128 value, std::string_view what) {
  if (value > kLargestValue || value < -kLargestValue) {
    throw InputError(fmt::format("{} overflows the limit of 2^56; use smaller extents, strides or offsets", what));
  }
  return static_cast<int64_t>(value);
}

std::optional<Placement> place_or_throw(const Footprint& footprint, const SizeValues& sizes) {
  Placement placed{&footprint, {0, footprint.element_bytes, {}}, std::nullopt};
  ByteBox& box = placed.box;
  box.first = bounded(footprint.offset.evaluate(sizes), "the offset in bytes");
  box.axes.reserve(footprint.axes.size());
  bool empty = any_zero(footprint.unless_zero, sizes);
  for (const Footprint::Axis& axis : footprint.axes) {
    const int64_t extent = bounded(axis.extent.evaluate(sizes), "an extent");
    if (extent < 0) throw InputError(fmt::format("the extent {} is negative; make it 0 or more", axis.extent.str()));
    empty = empty || extent == 0;
    if (axis.indexed) placed.indexed_axis = box.axes.size();
    box.axes.push_back({extent, bounded(axis.stride.evaluate(sizes), "a stride in bytes")});
  }
  if (empty) return std::nullopt;

  int64_t bytes = footprint.element_bytes;
  int64_t span = footprint.element_bytes;
  for (size_t k = 0; k < box.axes.size(); ++k) {
    auto& [extent, stride] = box.axes[k];
    bytes = bounded(static_cast<__int128>(bytes) * extent, "the number of bytes");
    const int64_t start = bounded(footprint.axes[k].start.evaluate(sizes), "the index's start");
    const int64_t low = start / footprint.axes[k].block;
    const int64_t high = (start + extent - 1) / footprint.axes[k].block;
    box.first = bounded(box.first + static_cast<__int128>(stride < 0 ? high : low) * stride, "the first byte");
    if (footprint.axes[k].indexed) placed.rows_descend = stride < 0;
    extent = high - low + 1;
    stride = std::abs(stride);
    span = bounded(span + static_cast<__int128>(extent - 1) * stride, "the span in bytes");
  }
  bounded(box.first + span, "the last byte");
  if (box.first < 0) {
    throw InputError(fmt::format("the view reaches {} bytes below the pointer '{}'; raise its offset by {}", -box.first,
                                 footprint.buffer, -box.first / footprint.element_bytes));
  }
  return placed;
}

}  // namespace

ByteBox Placement::rows(int64_t low, int64_t high) const {
  ByteBox part = box;
  if (indexed_axis) {
    ByteBox::Axis& axis = part.axes[*indexed_axis];
    part.first += (rows_descend ? axis.extent - 1 - high : low) * axis.stride;
    axis.extent = high - low + 1;
  }
  return part;
}

bool any_zero(std::span<const Polynomial> extents, const SizeValues& sizes) {
  return std::ranges::any_of(extents, [&](const Polynomial& extent) { return extent.evaluate(sizes) == 0; });
}

std::optional<Placement> place(const Footprint& footprint, const SizeValues& sizes) {
  return blaming(footprint.path, [&] { return place_or_throw(footprint, sizes); });
}

}  // namespace ptxdma
