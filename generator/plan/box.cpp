#include "plan/box.hpp"

#include <algorithm>
#include <cstdlib>

#include "ptxdma/arguments.hpp"
#include "spec/windows.hpp"

namespace ptxdma::plan {
namespace {

bool never_negative(const Polynomial& value) { return value.constant().value_or(-1) >= 0; }

bool inside(const Polynomial& first, const Polynomial& count, const Polynomial& interior) {
  return never_negative(first) && never_negative(interior - first - count);
}

/// A window that lies within one period of a wrapped axis is a plain range of the interior.
WindowAxis unwrapped(const WindowAxis& window, const Polynomial& interior) {
  for (const Polynomial& first : {window.first + interior, window.first - interior}) {
    if (inside(first, window.count, interior)) return {first, window.count};
  }
  return window;
}

/// Every boundary rule is symmetric, so a padded axis reverses by mirroring its interior.
void reverse(Axis& axis, Box& box) {
  box.dst_offset = box.dst_offset + (axis.extent - 1) * axis.dst_stride;
  box.src_offset = box.src_offset + ((axis.padded ? axis.interior : axis.extent) - 1) * axis.src_stride;
  if (axis.padded) axis.first = axis.interior - axis.first - axis.extent;
  axis.dst_stride = -axis.dst_stride;
  axis.src_stride = -axis.src_stride;
}

void add_axis(Box& box, int dst_axis, WindowAxis window, const SizeValues& typical) {
  const Transfer& transfer = *box.transfer;
  const int src_axis = transfer.permute[dst_axis];
  const Halo::Radius radius = transfer.halo.radius[src_axis];
  const Polynomial dst_first = window.first + radius.before;
  Axis axis{.extent = window.count,
            .src_stride = transfer.src.strides[src_axis] * transfer.element_bytes,
            .dst_stride = transfer.dst.strides[dst_axis] * transfer.element_bytes,
            .src_indexed = transfer.src.index && transfer.src.index->axis == src_axis,
            .dst_indexed = transfer.dst.index && transfer.dst.index->axis == dst_axis,
            .interior = transfer.shape[src_axis],
            .halo_cells = radius.before + radius.after};
  if (transfer.halo.boundary == Boundary::wrap) window = unwrapped(window, axis.interior);
  axis.padded = transfer.halo.boundary != Boundary::memory && !inside(window.first, window.count, axis.interior);
  // Wherever the rule folds a position to, it finds the same bytes: this is a broadcast.
  if (axis.padded && transfer.halo.boundary != Boundary::constant && !axis.src_indexed &&
      (axis.interior == 1 || axis.src_stride == 0)) {
    axis.padded = false;
    axis.src_stride = 0;
  }

  if (axis.padded || axis.src_indexed) {
    axis.first = window.first;
  } else {
    box.src_offset = box.src_offset + window.first * axis.src_stride;
  }
  if (axis.dst_indexed) {
    axis.dst_first = dst_first;
  } else {
    box.dst_offset = box.dst_offset + dst_first * axis.dst_stride;
  }
  if (axis.plain() && axis.extent == 1) return;
  if (!axis.src_indexed && !axis.dst_indexed && axis.dst_stride.evaluate(typical) < 0) reverse(axis, box);
  box.axes.push_back(std::move(axis));
}

std::vector<Axis> merged(const std::vector<Axis>& axes, int element_bytes) {
  std::vector<Axis> result{{.extent = element_bytes, .src_stride = 1, .dst_stride = 1}};
  for (const Axis& outer : axes) {
    Axis& inner = result.back();
    if (inner.plain() && outer.plain() && outer.src_stride == inner.src_stride * inner.extent &&
        outer.dst_stride == inner.dst_stride * inner.extent) {
      inner.extent = inner.extent * outer.extent;
    } else {
      result.push_back(outer);
    }
  }
  return result;
}

Box box_of(const Spec& spec, int transfer_number, const Window& window, const SizeValues& typical) {
  const Transfer& transfer = spec.transfers[transfer_number];
  Box box{.transfer = &transfer,
          .transfer_number = transfer_number,
          .src_offset = transfer.src.offset * transfer.element_bytes,
          .dst_offset = transfer.dst.offset * transfer.element_bytes};
  for (int dst_axis = static_cast<int>(window.size()) - 1; dst_axis >= 0; --dst_axis) {
    add_axis(box, dst_axis, window[transfer.permute[dst_axis]], typical);
  }
  // An axis of one position would keep its neighbours from merging, and runs from spanning them.
  std::ranges::stable_sort(box.axes, {}, [&](const Axis& axis) {
    return std::pair(axis.extent == 1, std::abs(axis.dst_stride.evaluate(typical)));
  });
  box.axes = merged(box.axes, transfer.element_bytes);
  return box;
}

}  // namespace

std::vector<Box> boxes_of(const Spec& spec) {
  const SizeValues typical = typical_sizes(spec.signature);
  std::vector<Box> boxes;
  for (int number = 0; number < std::ssize(spec.transfers); ++number) {
    const Transfer& transfer = spec.transfers[number];
    if (std::ranges::contains(transfer.shape, Polynomial(0))) continue;
    for (const Window& window : written_windows(transfer)) boxes.push_back(box_of(spec, number, window, typical));
  }
  return boxes;
}

}  // namespace ptxdma::plan
