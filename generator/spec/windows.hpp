#pragma once

#include <vector>

#include "spec/spec.hpp"

namespace ptxdma {

/// Source coordinates [first, first + count) of one axis; those outside [0, extent) are halo.
struct WindowAxis {
  Polynomial first;
  Polynomial count;
};
/// One entry per source axis.
using Window = std::vector<WindowAxis>;

/// The source's own cells.
Window interior_window(const Transfer& transfer);
/// The source with its whole halo.
Window padded_window(const Transfer& transfer);
/// The same cells by destination axis and coordinate.
std::vector<WindowAxis> in_destination(const Transfer& transfer, const Window& window);

/// Disjoint boxes that make up the cells a transfer writes: one, unless corners or interior are left out.
/// A frame of radius 0 has none. They hold only while no extent of the shape is 0.
std::vector<Window> written_windows(const Transfer& transfer);

}  // namespace ptxdma
