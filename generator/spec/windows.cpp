#include "spec/windows.hpp"

#include <ranges>

namespace ptxdma {

Window interior_window(const Transfer& transfer) {
  Window window;
  for (const Polynomial& extent : transfer.shape) window.push_back({0, extent});
  return window;
}

Window padded_window(const Transfer& transfer) {
  Window window;
  for (size_t axis = 0; axis < transfer.shape.size(); ++axis) {
    const auto [before, after] = transfer.halo.radius[axis];
    window.push_back({-before, transfer.shape[axis] + before + after});
  }
  return window;
}

std::vector<WindowAxis> in_destination(const Transfer& transfer, const Window& window) {
  std::vector<WindowAxis> axes;
  for (const int axis : transfer.permute) {
    axes.push_back({window[axis].first + transfer.halo.radius[axis].before, window[axis].count});
  }
  return axes;
}

std::vector<Window> written_windows(const Transfer& transfer) {
  const Halo& halo = transfer.halo;
  const Window padded = padded_window(transfer);
  if (halo.corners && halo.interior) return {padded};

  // Going outwards through the destination's axes lets each box take whole rows of the axes inside it.
  std::vector<Window> windows;
  Window slab = interior_window(transfer);
  bool interior_wanted = halo.interior;
  for (const int axis : transfer.permute | std::views::reverse) {
    const auto [before, after] = halo.radius[axis];
    if (before == 0 && after == 0) continue;
    const auto add = [&](WindowAxis range) { windows.emplace_back(slab)[axis] = std::move(range); };
    if (interior_wanted) {
      add(padded[axis]);
      interior_wanted = false;
    } else {
      if (before > 0) add({-before, before});
      if (after > 0) add({transfer.shape[axis], after});
    }
    if (halo.corners) slab[axis] = padded[axis];
  }
  if (interior_wanted) windows.push_back(slab);
  return windows;
}

}  // namespace ptxdma
