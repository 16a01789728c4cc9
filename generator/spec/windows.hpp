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

/// Disjoint boxes that make up the cells a transfer writes: one, unless corners or interior are left out.
std::vector<Window> written_windows(const Transfer& transfer);

}  // namespace ptxdma
