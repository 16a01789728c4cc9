#include "plan/layout.hpp"

#include <cstdlib>
#include <numeric>

namespace ptxdma::plan {
namespace {

Residue residue_of(const Polynomial& value, const Multiples& multiples) {
  Residue residue;
  for (const auto& [monomial, factor] : value.terms()) {
    int grain = grain_of(factor);
    for (const std::string& name : monomial) grain = std::min(kSector, grain * multiples.at(name));
    residue = monomial.empty() ? residue.plus(factor) : residue.plus_multiples_of(grain);
  }
  return residue;
}

AxisLayout layout_of(const Axis& axis, Boundary boundary, const Multiples& multiples, const SizeValues& typical) {
  const bool loads_as_run = axis.src_stride.constant() && !axis.src_indexed;
  return {.extent = std::max<int64_t>(1, axis.extent.evaluate(typical)),
          .src_stride = axis.src_stride.evaluate(typical),
          .dst_stride = axis.dst_stride.evaluate(typical),
          .fixed_extent = axis.extent.constant().has_value(),
          .extent_grain = residue_of(axis.extent, multiples).grain(),
          .src_grain = residue_of(axis.src_stride, multiples).grain(),
          .dst_grain = residue_of(axis.dst_stride, multiples).grain(),
          .loads_as_run = loads_as_run,
          .affine = loads_as_run && (!axis.padded || boundary == Boundary::constant),
          .padded = axis.padded,
          .src_indexed = axis.src_indexed,
          .dst_indexed = axis.dst_indexed};
}

bool continues_chain(const Axis& inner, const Axis& outer) {
  return !outer.dst_indexed && inner.extent.constant() && outer.dst_stride == inner.dst_stride * inner.extent;
}

}  // namespace

double Layout::bytes() const {
  double product = 1;
  for (const AxisLayout& axis : axes) product *= static_cast<double>(axis.extent);
  return product;
}

Residue Layout::dst_start_from(int axis) const {
  Residue start = dst_start;
  for (int k = axis; k < rank(); ++k) start = start.plus_multiples_of(axes[k].dst_grain);
  return start;
}

Layout layout_of(const Box& box, const Multiples& multiples, const SizeValues& typical) {
  const Transfer& transfer = *box.transfer;
  Layout layout{.element = transfer.element_bytes};
  Polynomial src_start = box.src_offset;
  for (const Axis& axis : box.axes) {
    layout.axes.push_back(layout_of(axis, transfer.halo.boundary, multiples, typical));
    if (!axis.src_indexed) src_start = src_start + axis.first * axis.src_stride;
  }
  AxisLayout& bytes = layout.axes.front();
  bytes.extent = round_up(bytes.extent, bytes.extent_grain);
  while (layout.chain < layout.rank() && continues_chain(box.axes[layout.chain - 1], box.axes[layout.chain])) {
    ++layout.chain;
  }
  layout.source_order.resize(layout.axes.size());
  std::iota(layout.source_order.begin(), layout.source_order.end(), 0);
  std::stable_sort(layout.source_order.begin() + 1, layout.source_order.end(), [&](int a, int b) {
    return std::abs(layout.axes[a].src_stride) < std::abs(layout.axes[b].src_stride);
  });

  layout.src_start = residue_of(src_start, multiples).plus_multiples_of(multiples.at(transfer.src.buffer));
  layout.dst_start = residue_of(box.dst_offset, multiples).plus_multiples_of(multiples.at(transfer.dst.buffer));
  layout.granule = std::min({kVector, bytes.extent_grain, layout.src_start.grain(), layout.dst_start.grain()});
  for (int k = 1; k < layout.rank(); ++k) {
    layout.granule = std::min({layout.granule, layout.axes[k].src_grain, layout.axes[k].dst_grain});
  }
  return layout;
}

}  // namespace ptxdma::plan
