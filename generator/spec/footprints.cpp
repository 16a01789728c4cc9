#include "spec/footprints.hpp"

#include "spec/windows.hpp"

namespace ptxdma {
namespace {

/// One side of a transfer, with boxes in that side's own axes and coordinates.
struct Side {
  const View& view;
  std::string path;
  bool written = false;
  std::vector<WindowAxis> whole;
  /// Set when only these boxes of the whole are touched.
  std::optional<std::vector<std::vector<WindowAxis>>> parts;
};

Footprint box_footprint(const Transfer& transfer, const Side& side, const std::vector<WindowAxis>& box) {
  const View& view = side.view;
  const int64_t bytes = transfer.element_bytes;
  Footprint footprint{side.path, view.buffer, side.written, bytes, view.offset * bytes, {}, transfer.shape};
  for (int axis = 0; axis < std::ssize(box); ++axis) {
    const Polynomial stride = view.strides[axis] * bytes;
    if (view.index && view.index->axis == axis) {
      footprint.axes.push_back({view.index->extent, stride, true});
    } else {
      footprint.axes.push_back({box[axis].count, stride});
      footprint.offset = footprint.offset + box[axis].first * stride;
    }
  }
  return footprint;
}

/// The table is broadcast over the view's other axes, so that the limit on a footprint's bytes also
/// bounds the number of elements that an indexed view moves.
Footprint table_footprint(const Transfer& transfer, const Side& side) {
  const Index& index = *side.view.index;
  const int64_t bytes = bytes_of(index.dtype);
  Footprint footprint{side.path + ".index", index.buffer, false, bytes, index.offset * bytes, {}, transfer.shape};
  for (const WindowAxis& axis : side.whole) footprint.axes.push_back({axis.count, 0});
  footprint.axes[index.axis] = {side.whole[index.axis].count, index.stride * bytes, false, index.start, index.block};
  return footprint;
}

void check_limits(const Footprint& footprint) {
  footprint.offset.check_limits();
  for (const Footprint::Axis& axis : footprint.axes) {
    for (const Polynomial* value : {&axis.extent, &axis.stride, &axis.start}) value->check_limits();
  }
}

}  // namespace

std::vector<Footprint> footprints_of(const Transfer& transfer, const std::string& path) {
  const Window padded = padded_window(transfer);
  const bool in_memory = transfer.halo.boundary == Boundary::memory;
  Side source{transfer.src, path + ".src", false, in_memory ? padded : interior_window(transfer)};
  Side destination{transfer.dst, path + ".dst", true, in_destination(transfer, padded)};
  if (!transfer.halo.corners || !transfer.halo.interior) {
    const std::vector<Window> windows = written_windows(transfer);
    if (in_memory) source.parts = windows;
    destination.parts.emplace();
    for (const Window& window : windows) destination.parts->push_back(in_destination(transfer, window));
  }

  std::vector<Footprint> footprints;
  for (const Side* side : {&source, &destination}) {
    if (side->view.strides.empty()) continue;
    footprints.push_back(box_footprint(transfer, *side, side->whole));
    if (side->parts) {
      footprints.back().span_only = true;
      for (const auto& part : *side->parts) footprints.push_back(box_footprint(transfer, *side, part));
    }
    if (side->view.index) footprints.push_back(table_footprint(transfer, *side));
  }
  for (const Footprint& footprint : footprints) check_limits(footprint);
  return footprints;
}

}  // namespace ptxdma
