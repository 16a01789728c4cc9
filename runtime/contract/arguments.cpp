#include "ptxdma/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>

#include "ptxdma/detail/placement.hpp"
#include "ptxdma/errors.hpp"

namespace ptxdma {
namespace {

/// How many rows of an indexed view are tried in the hope of one that is clear of a plain view.
constexpr int64_t kRowsTried = 64;

template <typename Param>
std::string names_of(const std::vector<Param>& params) {
  std::vector<std::string_view> names;
  for (const Param& param : params) names.push_back(param.name);
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

void check_each_size(const Signature& signature, const SizeValues& sizes) {
  for (const auto& [name, value] : sizes) {
    if (!std::ranges::contains(signature.sizes, name, &SizeParam::name)) {
      throw InputError(fmt::format("there is no size '{}'; the spec declares {}", name, names_of(signature.sizes)));
    }
  }
  for (const SizeParam& size : signature.sizes) {
    const int64_t value = Polynomial::size(size.name).evaluate(sizes);
    const auto refuse = [&](std::string_view rule, int64_t limit, std::string_view key) {
      throw InputError(fmt::format("sizes.{}: {} is {} {}; use another value, or change \"{}\" in the spec", size.name,
                                   value, rule, limit, key));
    };
    if (value < size.min) refuse("below the minimum of", size.min, "min");
    if (value > size.max) refuse("above the maximum of", size.max, "max");
    if (value % size.multiple_of != 0) refuse("not a multiple of", size.multiple_of, "multiple_of");
  }
}

void check_requirement(const Requirement& requirement, const SizeValues& sizes) {
  bool kept = false;
  try {
    kept = any_zero(requirement.unless_zero, sizes) || requirement.value.evaluate(sizes) >= 0;
  } catch (const InputError& overflow) {
    throw InputError(fmt::format("sizes: {} in {}; use smaller sizes", overflow.what(), requirement.value.str()));
  }
  if (!kept) throw InputError(requirement.message);
}

/// What the kernel touches of one buffer.
struct BufferUse {
  std::vector<Placement> views;
  ByteSpan span{kLargestValue, 0};
  bool written = false;
};

std::map<std::string_view, BufferUse> place_by_buffer(const Signature& signature, const SizeValues& sizes) {
  std::map<std::string_view, BufferUse> uses;
  for (const Footprint& footprint : signature.footprints) {
    std::optional<Placement> placed = place(footprint, sizes);
    if (!placed) continue;
    BufferUse& use = uses[footprint.buffer];
    use.span = {std::min(use.span.begin, placed->box.first), std::max(use.span.end, placed->box.end())};
    use.written = use.written || footprint.written;
    if (!footprint.span_only) use.views.push_back(std::move(*placed));
  }
  return uses;
}

/// Index values are the caller's business, so a collision counts only if no choice of rows avoids it.
Overlap unavoidable_overlap(const Placement& a, const Placement& b, OverlapSearch& search) {
  if (a.indexed_axis && b.indexed_axis) return Overlap::no;
  if (b.indexed_axis) return unavoidable_overlap(b, a, search);
  const Overlap whole = search.between(a.box, b.box);
  if (!a.indexed_axis || whole == Overlap::no) return whole;
  const int64_t rows = a.box.axes[*a.indexed_axis].extent;
  for (int64_t row = 0; row < std::min(rows, kRowsTried / 2); ++row) {
    for (const int64_t from_either_end : {row, rows - 1 - row}) {
      if (search.between(a.rows(from_either_end, from_either_end), b.box) == Overlap::no) return Overlap::no;
    }
  }
  return whole;
}

std::string_view verb_of(const Placement& view) { return view.footprint->written ? "written" : "read"; }

void check_apart(const Placement& a, const Placement& b, OverlapSearch& search) {
  if (!a.footprint->written && !b.footprint->written) return;
  const Overlap found = unavoidable_overlap(a, b, search);
  if (found == Overlap::no) return;
  const std::string views = fmt::format("{} ({} in '{}') and {} ({} in '{}')", a.footprint->path, verb_of(a),
                                        a.footprint->buffer, b.footprint->path, verb_of(b), b.footprint->buffer);
  if (found == Overlap::undecided) {
    throw InputError(fmt::format(
        "{} may overlap: their strides are too irregular to decide; keep the two in separate memory", views));
  }
  throw InputError(fmt::format(
      "{} overlap within bytes [{}, {}) of '{}', and elements move in no order; make the views disjoint, or go "
      "through separate memory in two launches",
      views, std::max(a.box.first, b.box.first), std::min(a.box.end(), b.box.end()), a.footprint->buffer));
}

void check_written_once(const Placement& view, OverlapSearch& search) {
  const Overlap found = search.within(view.rows(0, 0));
  if (found == Overlap::no) return;
  throw InputError(fmt::format(
      "{}: the view {} itself, so bytes of '{}' would be written twice; make each stride at least the span of the "
      "axes inside it",
      view.footprint->path, found == Overlap::yes ? "overlaps" : "has strides too irregular to decide, and may overlap",
      view.footprint->buffer));
}

void check_views(const Signature& signature, const SizeValues& sizes) {
  for (const Requirement& requirement : signature.requirements) check_requirement(requirement, sizes);
  OverlapSearch search;
  for (const auto& [buffer, use] : place_by_buffer(signature, sizes)) {
    if (!use.written) continue;
    for (size_t k = 0; k < use.views.size(); ++k) {
      if (use.views[k].footprint->written) check_written_once(use.views[k], search);
      for (size_t earlier = 0; earlier < k; ++earlier) check_apart(use.views[earlier], use.views[k], search);
    }
  }
}

void check_pointer(const BufferParam& buffer, uint64_t pointer, const ByteSpan& span) {
  if (pointer == 0) {
    throw InputError(fmt::format("the pointer for '{}' is null; pass a buffer of {} bytes", buffer.name, span.end));
  }
  if (pointer % buffer.align != 0) {
    throw InputError(fmt::format(
        "the pointer for '{}', {:#x}, is not aligned to {} bytes, as its dtype or \"align\" demands; align it",
        buffer.name, pointer, buffer.align));
  }
  if (pointer > std::numeric_limits<uint64_t>::max() - span.end) {
    throw InputError(fmt::format("the pointer for '{}', {:#x}, leaves no room for {} bytes; pass a device address",
                                 buffer.name, pointer, span.end));
  }
}

}  // namespace

SizeValues typical_sizes(const Signature& signature) {
  SizeValues sizes;
  for (const SizeParam& size : signature.sizes) sizes[size.name] = size.typical;
  return sizes;
}

ByteSpan span_of(const Footprint& footprint, const SizeValues& sizes) {
  const std::optional<Placement> placed = place(footprint, sizes);
  return placed ? ByteSpan{placed->box.first, placed->box.end()} : ByteSpan{};
}

int64_t bytes_needed(const Signature& signature, std::string_view buffer, const SizeValues& sizes) {
  int64_t bytes = 0;
  for (const Footprint& footprint : signature.footprints) {
    if (footprint.buffer == buffer) bytes = std::max(bytes, span_of(footprint, sizes).end);
  }
  return bytes;
}

void check_sizes(const Signature& signature, const SizeValues& sizes) {
  check_each_size(signature, sizes);
  try {
    check_views(signature, sizes);
  } catch (const InputError& error) {
    if (sizes.empty()) throw;
    std::vector<std::string> values;
    for (const auto& [name, value] : sizes) values.push_back(fmt::format("{} = {}", name, value));
    throw InputError(fmt::format("{} (with {})", error.what(), fmt::join(values, ", ")));
  }
}

void check_pointers(const Signature& signature, const SizeValues& sizes, std::span<const uint64_t> pointers) {
  if (pointers.size() != signature.buffers.size()) {
    throw InputError(fmt::format("the kernel takes {} pointers but got {}; pass {}", signature.buffers.size(),
                                 pointers.size(), names_of(signature.buffers)));
  }
  const auto uses = place_by_buffer(signature, sizes);
  std::vector<std::pair<uint64_t, const BufferUse*>> earlier;
  OverlapSearch search;
  for (size_t k = 0; k < pointers.size(); ++k) {
    const auto touched = uses.find(signature.buffers[k].name);
    if (touched == uses.end()) continue;
    const BufferUse& use = touched->second;
    const uint64_t pointer = pointers[k];
    check_pointer(signature.buffers[k], pointer, use.span);
    for (const auto& [other_pointer, other] : earlier) {
      if (pointer + use.span.end <= other_pointer + other->span.begin) continue;
      if (other_pointer + other->span.end <= pointer + use.span.begin) continue;
      for (Placement view : use.views) {
        view.box.first += static_cast<int64_t>(pointer - other_pointer);
        for (const Placement& other_view : other->views) check_apart(other_view, view, search);
      }
    }
    earlier.emplace_back(pointer, &use);
  }
}

}  // namespace ptxdma
