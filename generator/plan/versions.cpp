#include "plan/versions.hpp"

#include <algorithm>
#include <cmath>

#include "ptxdma/arguments.hpp"

namespace ptxdma::plan {
namespace {

constexpr int64_t kAnyPitch = INT64_MAX;
/// Rows and runs span constant pitches only, so a size that sets a smaller pitch changes the tile.
constexpr int64_t kInnerPitch = 1 << 16;

/// What every launch keeps to.
Assumptions promised(const Signature& signature) {
  Assumptions assumptions;
  for (const BufferParam& buffer : signature.buffers) assumptions.multiples[buffer.name] = grain_of(buffer.align);
  for (const SizeParam& size : signature.sizes) assumptions.multiples[size.name] = grain_of(size.multiple_of);
  return assumptions;
}

bool same_alignments(const Layout& a, const Layout& b) {
  const auto grains = [](const AxisLayout& axis) { return std::pair(axis.src_grain, axis.dst_grain); };
  return a.granule == b.granule && a.src_start.modulus == b.src_start.modulus &&
         a.dst_start.modulus == b.dst_start.modulus && std::ranges::equal(a.axes, b.axes, {}, grains, grains);
}

/// What most launches keep to: pointers as allocators give them, and sizes as round as the typical ones,
/// where that helps.
Assumptions expected(const Spec& spec, const Boxes& boxes, const SizeValues& typical) {
  Assumptions assumptions = promised(spec.signature);
  for (const Transfer& transfer : spec.transfers) {
    assumptions.multiples[transfer.src.buffer] = std::max(assumptions.multiples[transfer.src.buffer], kVector);
    assumptions.multiples[transfer.dst.buffer] = kSector;
  }
  for (const SizeParam& size : spec.signature.sizes) assumptions.multiples[size.name] = grain_of(size.typical);
  for (const SizeParam& size : spec.signature.sizes) {
    while (assumptions.multiples[size.name] > grain_of(size.multiple_of)) {
      Assumptions weaker = assumptions;
      weaker.multiples[size.name] /= 2;
      const auto unchanged = [&](const auto& box) {
        return same_alignments(layout_of(*box, assumptions, typical), layout_of(*box, weaker, typical));
      };
      if (!std::ranges::all_of(boxes, unchanged)) break;
      assumptions = weaker;
    }
  }
  return assumptions;
}

/// The extent of an inner axis is a pitch too, in the numbering of the tiles.
void for_each_pitch(const Boxes& boxes, bool with_extents, const auto& visit) {
  for (const auto& box : boxes) {
    for (const Axis& axis : box->axes) {
      visit(axis.src_stride);
      visit(axis.dst_stride);
      if (with_extents && &axis != &box->axes.back()) visit(axis.extent);
    }
  }
}

/// The typical values of the sizes that set a pitch below `limit` bytes.
SizeValues sizes_in_pitches(const Boxes& boxes, const SizeValues& typical, int64_t limit) {
  SizeValues sizes;
  for_each_pitch(boxes, limit == kAnyPitch, [&](const Polynomial& pitch) {
    if (std::abs(pitch.evaluate(typical)) >= limit) return;
    for (const auto& [monomial, factor] : pitch.terms()) {
      for (const std::string& name : monomial) sizes[name] = typical.at(name);
    }
  });
  std::erase_if(sizes, [](const auto& size) { return size.second == 0; });
  return sizes;
}

double largest_magnitude(const Polynomial& value, const Signature& signature) {
  double sum = 0;
  for (const auto& [monomial, factor] : value.terms()) {
    auto product = static_cast<double>(factor);
    for (const std::string& name : monomial) {
      const SizeParam& size = *std::ranges::find(signature.sizes, name, &SizeParam::name);
      product *= static_cast<double>(std::max(size.max, -size.min));
    }
    sum += std::abs(product);
  }
  return sum;
}

/// The pitches that typically fit 32 bits, but need not.
std::vector<Polynomial> mostly_narrow(const Signature& signature, const Boxes& boxes, const SizeValues& typical) {
  std::vector<Polynomial> numbers;
  for_each_pitch(boxes, true, [&](const Polynomial& pitch) {
    const Polynomial number = variable_part(pitch);
    if (std::abs(number.evaluate(typical)) <= kNarrow && largest_magnitude(number, signature) > kNarrow &&
        !std::ranges::contains(numbers, number))
      numbers.push_back(number);
  });
  return numbers;
}

}  // namespace

Versions versions_of(const Spec& spec, const Boxes& boxes) {
  const SizeValues typical = typical_sizes(spec.signature);
  const Assumptions general = promised(spec.signature);
  const auto round = expected(spec, boxes, typical).multiples;
  const std::vector<Polynomial> narrow = mostly_narrow(spec.signature, boxes, typical);
  const auto pinning = [&](int64_t limit) {
    Assumptions assumptions{round, sizes_in_pitches(boxes, typical, limit), narrow};
    std::erase_if(assumptions.narrow, [&](const Polynomial& number) {
      return with_known_sizes(number, assumptions.values).constant().has_value();
    });
    return assumptions;
  };
  return {pinning(kAnyPitch), pinning(kInnerPitch), {round, {}, narrow}, {general.multiples, {}, narrow}, general};
}

}  // namespace ptxdma::plan
