#include "plan/accesses.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "arithmetic.hpp"
#include "spec/windows.hpp"

namespace ptxdma::plan {
namespace {

using Loop = Pattern::Loop;

struct Range {
  int64_t first = 0;
  int64_t count = 0;
};

void add_loop(Pattern& pattern, Loop loop) {
  // A broadcast reads the same bytes again.
  if (loop.stride == 0 || loop.steps_spanned() <= 1) return;
  if (loop.stride < 0) pattern.start += (loop.steps_spanned() - 1) * loop.stride;
  loop.stride = std::abs(loop.stride);
  pattern.loops.push_back(loop);
}

/// The rows of a page follow each other, and only the pages are picked.
void add_indexed_loops(Pattern& pattern, const Index& index, int64_t count, int64_t stride, const SizeValues& sizes) {
  const int64_t pages = ceil_div(count, index.block);
  const int64_t choices = index.extent.evaluate(sizes) / index.block;
  add_loop(pattern, {std::min(count, index.block), stride});
  if (choices > 1) add_loop(pattern, {pages, stride * index.block, &index, choices});
}

/// Sorts the loops, and joins those whose steps continue or repeat each other.
Pattern simplified(Pattern pattern) {
  std::ranges::stable_sort(pattern.loops, {}, &Loop::stride);
  std::vector<Loop> loops;
  for (const Loop& outer : pattern.loops) {
    Loop* inner = loops.empty() ? nullptr : &loops.back();
    if (inner != nullptr && inner->index == nullptr && outer.index == nullptr && outer.stride % inner->stride == 0 &&
        outer.stride / inner->stride <= inner->count) {
      inner->count += (outer.count - 1) * (outer.stride / inner->stride);
    } else {
      loops.push_back(outer);
    }
  }
  pattern.loops = std::move(loops);
  return bridged(std::move(pattern), 1);
}

Pattern pattern_of(const Transfer& transfer, const View& view, const std::vector<Range>& ranges,
                   const SizeValues& sizes, bool takes_all_rows = false) {
  const int element_bytes = transfer.element_bytes;
  Pattern pattern{view.buffer, &view == &transfer.dst, view.offset.evaluate(sizes) * element_bytes, element_bytes};
  for (int axis = 0; axis < std::ssize(ranges); ++axis) {
    const int64_t stride = view.strides[axis].evaluate(sizes) * element_bytes;
    const bool indexed = view.index && view.index->axis == axis;
    if (indexed && takes_all_rows) {
      add_loop(pattern, {view.index->extent.evaluate(sizes), stride});
    } else if (indexed) {
      add_indexed_loops(pattern, *view.index, ranges[axis].count, stride, sizes);
    } else {
      pattern.start += ranges[axis].first * stride;
      add_loop(pattern, {ranges[axis].count, stride});
    }
  }
  return simplified(std::move(pattern));
}

std::vector<Range> ranges_of(const std::vector<WindowAxis>& window, const SizeValues& sizes) {
  std::vector<Range> ranges;
  for (const WindowAxis& axis : window) ranges.push_back({axis.first.evaluate(sizes), axis.count.evaluate(sizes)});
  return ranges;
}

/// The cells of an axis that a range of its padded coordinates takes its values from. A range lies either in one
/// side of the halo, or over the whole interior.
Range source_range(Range padded, int64_t extent, Boundary boundary) {
  if (boundary == Boundary::memory) return padded;
  const bool before = padded.first + padded.count <= 0;
  if (!before && padded.first < extent) return {0, extent};
  if (boundary == Boundary::constant) return {};
  const int64_t count = boundary == Boundary::edge ? 1 : std::min(padded.count, extent);
  const int64_t skipped = boundary == Boundary::reflect && count < extent ? 1 : 0;
  return {before == (boundary == Boundary::wrap) ? extent - count - skipped : skipped, count};
}

/// Whether `next`, which starts no lower, has been made a part of `pattern`.
bool absorb(Pattern& pattern, const Pattern& next) {
  const int64_t distance = next.start - pattern.start;
  if (pattern.buffer != next.buffer) return false;
  if (pattern.loops == next.loops && distance <= pattern.stretch) {
    pattern.stretch = std::max(pattern.stretch, distance + next.stretch);
    return true;
  }
  if (pattern.stretch != next.stretch || pattern.loops.size() != next.loops.size()) return false;
  const auto differing = std::ranges::mismatch(pattern.loops, next.loops).in1 - pattern.loops.begin();
  for (int k = 0; k < std::ssize(pattern.loops) && k <= differing; ++k) {
    Loop& loop = pattern.loops[k];
    if (loop.index != nullptr || distance % loop.stride != 0 || distance / loop.stride > loop.count) continue;
    std::vector<Loop> others = next.loops;
    others[k].count = loop.count;
    if (others != pattern.loops) continue;
    loop.count = std::max(loop.count, distance / loop.stride + next.loops[k].count);
    return true;
  }
  return false;
}

std::vector<Pattern> joined(std::vector<Pattern> patterns) {
  std::ranges::stable_sort(patterns, {},
                           [](const Pattern& pattern) { return std::tie(pattern.buffer, pattern.start); });
  std::vector<Pattern> result;
  for (const Pattern& next : patterns) {
    if (std::ranges::none_of(result, [&](Pattern& earlier) { return absorb(earlier, next); })) result.push_back(next);
  }
  if (result.size() == patterns.size()) return result;
  std::ranges::transform(result, result.begin(), simplified);
  return joined(std::move(result));
}

bool pulls_gather(const Plan& plan, const Transfer& transfer) {
  const auto pulls = [&](const BoxPlan& box) { return box.box->transfer == &transfer && box.tile.pulled_gather; };
  return !plan.variants.empty() && std::ranges::any_of(plan.variants.front().boxes, pulls);
}

}  // namespace

double Pattern::stretches() const {
  double product = 1;
  for (const Loop& loop : loops) product *= static_cast<double>(loop.count);
  return product;
}

const Pattern::Loop* Pattern::indexed_loop() const {
  const auto found = std::ranges::find_if(loops, [](const Loop& loop) { return loop.index != nullptr; });
  return found == loops.end() ? nullptr : &*found;
}

int Pattern::stride_grain(int cap) const {
  for (const Loop& loop : loops) cap = grain_of(loop.stride, cap);
  return cap;
}

Accesses accesses_of(const Spec& spec, const SizeValues& sizes, const Plan& plan) {
  Accesses accesses;
  for (const Transfer& transfer : spec.transfers) {
    const std::vector<Range> interior = ranges_of(interior_window(transfer), sizes);
    if (std::ranges::contains(interior, 0, &Range::count)) continue;
    for (const Window& window : written_windows(transfer)) {
      const std::vector<Range> written = ranges_of(in_destination(transfer, window), sizes);
      accesses.writes.push_back(pattern_of(transfer, transfer.dst, written, sizes));
      std::vector<Range> read = ranges_of(window, sizes);
      for (size_t axis = 0; axis < read.size(); ++axis)
        read[axis] = source_range(read[axis], interior[axis].count, transfer.halo.boundary);
      if (std::ranges::contains(read, 0, &Range::count)) continue;
      const bool pulled = pulls_gather(plan, transfer);
      accesses.reads.push_back(pattern_of(transfer, transfer.src, read, sizes, pulled));
      if (!pulled) continue;
      const Index& index = *transfer.src.index;
      accesses.reads.push_back(
          {.buffer = index.buffer, .stretch = ceil_div(read[index.axis].count, index.block) * bytes_of(index.dtype)});
    }
  }
  return {joined(std::move(accesses.reads)), joined(std::move(accesses.writes))};
}

Pattern bridged(Pattern pattern, int64_t gap) {
  auto loop = pattern.loops.begin();
  for (; loop != pattern.loops.end() && loop->index == nullptr && loop->stride - pattern.stretch < gap; ++loop)
    pattern.stretch += (loop->count - 1) * loop->stride;
  pattern.loops.erase(pattern.loops.begin(), loop);
  return pattern;
}

}  // namespace ptxdma::plan
