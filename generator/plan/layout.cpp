#include "plan/layout.hpp"

#include <cstdlib>
#include <numeric>

namespace ptxdma::plan {
namespace {

Box pinned(Box box, const SizeValues& known) {
  if (known.empty()) return box;
  for (Polynomial* value : {&box.src_offset, &box.dst_offset}) *value = with_known_sizes(*value, known);
  for (Axis& axis : box.axes) {
    for (Polynomial* value : {&axis.extent, &axis.src_stride, &axis.dst_stride, &axis.first, &axis.interior})
      *value = with_known_sizes(*value, known);
  }
  return box;
}

Residue residue_of(const Polynomial& value, const Assumptions& assumptions) {
  Residue residue;
  for (const auto& [monomial, factor] : value.terms()) {
    int grain = grain_of(factor);
    for (const std::string& name : monomial) grain = std::min(kSector, grain * assumptions.multiples.at(name));
    residue = monomial.empty() ? residue.plus(factor) : residue.plus_multiples_of(grain);
  }
  return residue;
}

bool choices_are_fixed(const Axis& axis, const Box& box, const Assumptions& assumptions) {
  if (!axis.src_indexed || axis.padded || !axis.src_stride.constant()) return false;
  const Transfer& transfer = *box.transfer;
  // The store pass has one place for made-up cells, which cannot hold both zero and the halo's constant.
  const bool has_constant =
      transfer.halo.boundary == Boundary::constant && std::ranges::any_of(box.axes, &Axis::padded);
  return (box.skips_rows() || !has_constant) &&
         with_known_sizes(transfer.src.index->extent, assumptions.values).constant().value_or(0) > 0;
}

AxisLayout layout_of(const Axis& axis, const Box& box, const Assumptions& assumptions, const SizeValues& typical) {
  const Transfer& transfer = *box.transfer;
  const auto rows = [&](bool indexed, const View& view) {
    return indexed ? std::max<int64_t>(1, view.index->extent.evaluate(typical)) : 1;
  };
  const bool loads_as_run = axis.src_stride.constant() && !axis.src_indexed;
  const bool framed = axis.padded && axis.extent.constant() && axis.extent == axis.interior + axis.halo_cells;
  const int64_t before = framed ? -axis.first.constant().value() : 0;
  return {.extent = std::max<int64_t>(1, axis.extent.evaluate(typical)),
          .src_stride = axis.src_stride.evaluate(typical),
          .dst_stride = axis.dst_stride.evaluate(typical),
          .fixed_extent = axis.extent.constant().has_value(),
          .extent_grain = residue_of(axis.extent, assumptions).grain(),
          .src_grain = residue_of(axis.src_stride, assumptions).grain(),
          .dst_grain = residue_of(axis.dst_stride, assumptions).grain(),
          .loads_as_run = loads_as_run,
          .affine = loads_as_run && (!axis.padded || transfer.halo.boundary == Boundary::constant),
          .padded = axis.padded,
          .src_indexed = axis.src_indexed,
          .dst_indexed = axis.dst_indexed,
          .src_rows = rows(axis.src_indexed, transfer.src),
          .dst_rows = rows(axis.dst_indexed, transfer.dst),
          .choices_are_fixed = choices_are_fixed(axis, box, assumptions),
          .folded_cells = axis.padded && transfer.halo.boundary != Boundary::constant ? axis.halo_cells : 0,
          .interior_begin = before,
          .interior_end = framed ? before + axis.interior.constant().value() : 0};
}

bool continues_chain(const Axis& inner, const Axis& outer) {
  return !outer.dst_indexed && inner.extent.constant() && outer.dst_stride == inner.dst_stride * inner.extent;
}

}  // namespace

Polynomial with_known_sizes(const Polynomial& value, const SizeValues& known) {
  Polynomial result;
  for (const auto& [monomial, factor] : value.terms()) {
    Polynomial product = factor;
    for (const std::string& name : monomial)
      product = product * (known.contains(name) ? known.at(name) : Polynomial::size(name));
    result = result + product;
  }
  return result;
}

Polynomial variable_part(const Polynomial& value) {
  const auto constant = value.terms().find({});
  return constant == value.terms().end() ? value : value - constant->second;
}

double Layout::bytes() const {
  double product = 1;
  for (const AxisLayout& axis : axes) product *= static_cast<double>(axis.extent);
  return product;
}

int64_t Layout::dense_source_bytes() const {
  int64_t dense = 1;
  for (const int k : source_order) {
    if (std::abs(axes[k].src_stride) == dense) dense *= axes[k].extent;
  }
  return dense;
}

Residue Layout::dst_start_from(int axis) const {
  Residue start = dst_start;
  for (int k = axis; k < rank(); ++k) start = start.plus_multiples_of(axes[k].dst_grain);
  return start;
}

Layout layout_of(const Box& general, const Assumptions& assumptions, const SizeValues& typical) {
  const Box box = pinned(general, assumptions.values);
  const Transfer& transfer = *box.transfer;
  Layout layout{.element = transfer.element_bytes};
  Polynomial src_start = box.src_offset;
  for (const Axis& axis : box.axes) {
    layout.axes.push_back(layout_of(axis, box, assumptions, typical));
    if (!axis.src_indexed) src_start = src_start + axis.first * axis.src_stride;
  }
  AxisLayout& bytes = layout.axes.front();
  bytes.extent = round_up(bytes.extent, bytes.extent_grain);
  while (layout.chain < layout.rank() && continues_chain(box.axes[layout.chain - 1], box.axes[layout.chain])) {
    ++layout.chain;
  }
  while (layout.chain > 1 && box.axes[layout.chain - 1].extent == 1) --layout.chain;
  layout.source_order.resize(layout.axes.size());
  std::iota(layout.source_order.begin(), layout.source_order.end(), 0);
  std::stable_sort(layout.source_order.begin() + 1, layout.source_order.end(), [&](int a, int b) {
    return std::abs(layout.axes[a].src_stride) < std::abs(layout.axes[b].src_stride);
  });

  layout.src_start =
      residue_of(src_start, assumptions).plus_multiples_of(assumptions.multiples.at(transfer.src.buffer));
  layout.dst_start =
      residue_of(box.dst_offset, assumptions).plus_multiples_of(assumptions.multiples.at(transfer.dst.buffer));
  layout.granule = std::min({kVector, bytes.extent_grain, layout.src_start.grain(), layout.dst_start.grain()});
  for (int k = 1; k < layout.rank(); ++k) {
    layout.granule = std::min({layout.granule, layout.axes[k].src_grain, layout.axes[k].dst_grain});
  }
  return layout;
}

}  // namespace ptxdma::plan
