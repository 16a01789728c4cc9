#include "spec/bound_transfer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "ptxdma/arguments.hpp"
#include "ptxdma/errors.hpp"

namespace ptxdma {
namespace {

constexpr int64_t kCacheLine = 64;
constexpr std::array<std::byte, 16> kZeros{};

template <typename Integer>
int64_t load(std::span<const std::byte> table, int64_t entry) {
  Integer value = 0;
  std::memcpy(&value, table.data() + entry * sizeof value, sizeof value);
  return value;
}

/// Where np.pad finds the value for a position outside [0, extent).
std::optional<int64_t> fold(int64_t position, int64_t extent, Boundary boundary) {
  const auto modulo = [&](int64_t period) { return (position % period + period) % period; };
  switch (boundary) {
    case Boundary::constant:
      return std::nullopt;
    case Boundary::edge:
      return std::clamp<int64_t>(position, 0, extent - 1);
    case Boundary::reflect: {
      const int64_t period = std::max<int64_t>(2 * extent - 2, 1);
      return std::min(modulo(period), period - modulo(period));
    }
    case Boundary::symmetric:
      return std::min(modulo(2 * extent), 2 * extent - 1 - modulo(2 * extent));
    case Boundary::wrap:
      return modulo(extent);
    case Boundary::memory:
      return position;
  }
  throw InternalError("unknown boundary");
}

}  // namespace

size_t buffer_place(const Signature& signature, std::string_view name) {
  return std::ranges::find(signature.buffers, name, &BufferParam::name) - signature.buffers.begin();
}

void check_buffers(const Signature& signature, const SizeValues& sizes, const HostBuffers& buffers) {
  if (buffers.size() != signature.buffers.size()) {
    throw InputError(
        fmt::format("the spec has {} buffers but got {}; pass one for each", signature.buffers.size(), buffers.size()));
  }
  for (size_t k = 0; k < buffers.size(); ++k) {
    const std::string& name = signature.buffers[k].name;
    if (const int64_t needed = bytes_needed(signature, name, sizes); std::ssize(buffers[k]) < needed) {
      throw InputError(fmt::format("'{}' has {} bytes but its views span {}; pass a longer buffer", name,
                                   buffers[k].size(), needed));
    }
  }
}

BoundIndex::BoundIndex(const Index& index, const SizeValues& sizes, std::span<const std::byte> table)
    : index_(&index),
      table_(table),
      extent_(index.extent.evaluate(sizes)),
      offset_(index.offset.evaluate(sizes)),
      stride_(index.stride.evaluate(sizes)),
      start_(index.start.evaluate(sizes)) {}

int64_t BoundIndex::value(int64_t position) const {
  if (index_->dtype == IndexType::i32) return load<int32_t>(table_, entry(position));
  if (index_->dtype == IndexType::u32) return load<uint32_t>(table_, entry(position));
  return load<int64_t>(table_, entry(position));
}

std::optional<int64_t> BoundIndex::row(int64_t position) const {
  const __int128 row = static_cast<__int128>(value(position)) * index_->block + (start_ + position) % index_->block;
  if (row < 0 || row >= extent_) return std::nullopt;
  return static_cast<int64_t>(row);
}

BoundTransfer::BoundTransfer(const Transfer& transfer, const Signature& signature, const SizeValues& sizes,
                             const HostBuffers& buffers)
    : transfer_(transfer), source_(buffers[buffer_place(signature, transfer.src.buffer)].data()) {
  const auto in_bytes = [&](const Polynomial& elements) { return elements.evaluate(sizes) * transfer.element_bytes; };
  const auto bind = [&](const Index& index, size_t axis) {
    return IndexedAxis{BoundIndex(index, sizes, buffers[buffer_place(signature, index.buffer)]), axis};
  };
  origin_.source = in_bytes(transfer.src.offset);
  origin_.destination = in_bytes(transfer.dst.offset);
  for (size_t axis = 0; axis < transfer.permute.size(); ++axis) {
    const int source_axis = transfer.permute[axis];
    axes_.push_back({transfer.shape[source_axis].evaluate(sizes), transfer.halo.radius[source_axis],
                     in_bytes(transfer.src.strides[source_axis]), in_bytes(transfer.dst.strides[axis])});
    if (transfer.src.index && transfer.src.index->axis == source_axis) gather_ = bind(*transfer.src.index, axis);
  }
  if (transfer.dst.index) scatter_ = bind(*transfer.dst.index, transfer.dst.index->axis);
}

bool BoundTransfer::empty() const { return std::ranges::contains(axes_, 0, &Axis::extent); }

BoundTransfer::Step BoundTransfer::step(size_t axis, int64_t coordinate) const {
  const int64_t position = coordinate - axes_[axis].radius.before;
  Step step;
  step.in_halo = position < 0 || position >= axes_[axis].extent;
  step.position = step.in_halo ? fold(position, axes_[axis].extent, transfer_.halo.boundary) : position;
  step.source_row = step.position.value_or(0);
  step.destination_row = coordinate;
  if (!step.position) {
    step.content = Content::constant;
  } else if (gather_ && gather_->axis == axis) {
    const std::optional<int64_t> row = gather_->index.row(*step.position);
    step.source_row = row.value_or(0);
    if (!row)
      step.content = gather_->index.spec().out_of_range == OutOfRange::zero ? Content::zero : Content::untouched;
  }
  if (scatter_ && scatter_->axis == axis) {
    const std::optional<int64_t> row = scatter_->index.row(coordinate);
    step.destination_row = row.value_or(0);
    if (!row) step.content = Content::untouched;
  }
  return step;
}

bool BoundTransfer::keeps_some_cell(size_t axis, const Step& step) const {
  if (step.in_halo || transfer_.halo.interior) return true;
  for (size_t other = 0; other < axes_.size(); ++other) {
    if (other != axis && padded_extent(other) > axes_[other].extent) return true;
  }
  return false;
}

BoundTransfer::Cell BoundTransfer::advance(Cell cell, size_t axis, int64_t coordinate) const {
  const Step next = step(axis, coordinate);
  cell.content = std::max(cell.content, next.content);
  cell.axes_in_halo += next.in_halo ? 1 : 0;
  cell.source += next.source_row * axes_[axis].source_stride;
  cell.destination += next.destination_row * axes_[axis].destination_stride;
  if (cell.axes_in_halo > 1 && !transfer_.halo.corners) cell.content = Content::untouched;
  return cell;
}

void BoundTransfer::for_each_run(const Visitor& visit) const {
  if (empty() || (scatter_ && scatter_->index.extent() == 0)) return;
  // A transpose goes in strips, so that the source's cache lines are still there for the next row.
  const int64_t extent = padded_extent(axes_.size() - 1);
  const int64_t width = std::abs(axes_.back().source_stride) >= kCacheLine ? kCacheLine : extent;
  for (int64_t first = 0; first < extent; first += width)
    walk(0, origin_, {first, std::min(first + width, extent)}, visit);
}

void BoundTransfer::walk(size_t axis, const Cell& outer, Strip strip, const Visitor& visit) const {
  if (outer.content == Content::untouched) return;
  if (axis + 1 == axes_.size()) return walk_line(outer, strip, visit);
  for (int64_t coordinate = 0; coordinate < padded_extent(axis); ++coordinate) {
    walk(axis + 1, advance(outer, axis, coordinate), strip, visit);
  }
}

void BoundTransfer::walk_line(const Cell& outer, Strip strip, const Visitor& visit) const {
  const size_t axis = axes_.size() - 1;
  const Axis& line = axes_[axis];
  const bool indexed = (gather_ && gather_->axis == axis) || (scatter_ && scatter_->axis == axis);
  const int64_t interior_end = std::min(strip.end, line.radius.before + line.extent);
  for (int64_t coordinate = strip.first, count = 1; coordinate < strip.end; coordinate += count) {
    const Cell cell = advance(outer, axis, coordinate);
    count = indexed || cell.axes_in_halo > outer.axes_in_halo ? 1 : interior_end - coordinate;
    if (cell.content == Content::untouched || (cell.axes_in_halo == 0 && !transfer_.halo.interior)) continue;
    Run run{kZeros.data(), 0, cell.destination, line.destination_stride, count};
    if (cell.content == Content::constant) run.source = std::as_bytes(std::span(transfer_.halo.value)).data();
    if (cell.content == Content::source) {
      run.source = source_ + cell.source;
      run.source_stride = line.source_stride;
    }
    visit(run);
  }
}

}  // namespace ptxdma
