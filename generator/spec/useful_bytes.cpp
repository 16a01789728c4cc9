#include "spec/useful_bytes.hpp"

#include <algorithm>

#include "spec/windows.hpp"

namespace ptxdma {
namespace {

int64_t index_bytes(const std::optional<Index>& index, int64_t positions, const SizeValues& sizes) {
  if (!index) return 0;
  const int64_t start = index->start.evaluate(sizes);
  return ((start + positions - 1) / index->block - start / index->block + 1) * bytes_of(index->dtype);
}

int64_t useful_bytes(const Transfer& transfer, const SizeValues& sizes) {
  std::vector<int64_t> shape;
  for (const Polynomial& extent : transfer.shape) shape.push_back(extent.evaluate(sizes));
  if (std::ranges::contains(shape, 0)) return 0;

  int64_t written = 0;
  for (const Window& window : written_windows(transfer)) {
    int64_t cells = 1;
    for (const WindowAxis& axis : window) cells *= axis.count.evaluate(sizes);
    written += cells;
  }
  // Only `memory` reads cells beyond the shape, and a broadcast axis reads the same ones again.
  const auto padded = [&](int axis) {
    return shape[axis] + transfer.halo.radius[axis].before + transfer.halo.radius[axis].after;
  };
  int64_t distinct = 1;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (transfer.src.strides[axis].evaluate(sizes) == 0) continue;
    distinct *= transfer.halo.boundary == Boundary::memory ? padded(axis) : shape[axis];
  }

  const std::optional<Index>& gather = transfer.src.index;
  const std::optional<Index>& scatter = transfer.dst.index;
  return (std::min(distinct, written) + written) * transfer.element_bytes +
         index_bytes(gather, gather ? shape[gather->axis] : 0, sizes) +
         index_bytes(scatter, scatter ? padded(transfer.permute[scatter->axis]) : 0, sizes);
}

}  // namespace

int64_t useful_bytes(const Spec& spec, const SizeValues& sizes) {
  int64_t bytes = 0;
  for (const Transfer& transfer : spec.transfers) bytes += useful_bytes(transfer, sizes);
  return bytes;
}

}  // namespace ptxdma
