#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "spec/reference.hpp"

namespace ptxdma {

size_t buffer_place(const Signature& signature, std::string_view name);
/// Throws InputError unless there is one buffer per parameter, long enough for its views.
void check_buffers(const Signature& signature, const SizeValues& sizes, const HostBuffers& buffers);

/// An index at given sizes, with its table.
class BoundIndex {
 public:
  BoundIndex(const Index& index, const SizeValues& sizes, std::span<const std::byte> table);

  const Index& spec() const { return *index_; }
  int64_t extent() const { return extent_; }
  /// The table's element that serves a position on the axis.
  int64_t entry(int64_t position) const { return offset_ + (start_ + position) / index_->block * stride_; }
  int64_t value(int64_t position) const;
  /// Nothing, when it is out of range.
  std::optional<int64_t> row(int64_t position) const;

 private:
  const Index* index_;
  std::span<const std::byte> table_;
  int64_t extent_;
  int64_t offset_;
  int64_t stride_;
  int64_t start_;
};

/// A transfer at given sizes and index values, walked by plain loops in destination order. It shares
/// nothing with the planner, not even written_windows, so that the two can be checked against each other.
class BoundTransfer {
 public:
  /// When the axes of a cell disagree, the later enumerator wins.
  enum class Content { source, zero, constant, untouched };

  /// What one coordinate of one destination axis stands for.
  struct Step {
    Content content = Content::source;
    bool in_halo = false;
    /// On the source's axis, before its index; nothing in a constant halo.
    std::optional<int64_t> position;
    int64_t source_row = 0;
    int64_t destination_row = 0;
  };

  /// `count` elements on a line. `source` points into the buffers, or at a constant with a stride of 0.
  struct Run {
    const std::byte* source = nullptr;
    int64_t source_stride = 0;
    int64_t destination = 0;
    int64_t destination_stride = 0;
    int64_t count = 0;
  };
  using Visitor = std::function<void(const Run&)>;

  BoundTransfer(const Transfer& transfer, const Signature& signature, const SizeValues& sizes,
                const HostBuffers& buffers);

  bool empty() const;
  int64_t padded_extent(size_t axis) const {
    return axes_[axis].radius.before + axes_[axis].extent + axes_[axis].radius.after;
  }
  Step step(size_t axis, int64_t coordinate) const;
  /// Whether the halo's `corners` and `interior` keep any of the cells at this step.
  bool keeps_some_cell(size_t axis, const Step& step) const;
  void for_each_run(const Visitor& visit) const;

  /// The index of one side, and the destination axis that it lies along.
  struct IndexedAxis {
    BoundIndex index;
    size_t axis = 0;
  };
  const std::optional<IndexedAxis>& gather() const { return gather_; }
  const std::optional<IndexedAxis>& scatter() const { return scatter_; }

 private:
  /// Strides are in bytes.
  struct Axis {
    int64_t extent = 0;
    Halo::Radius radius;
    int64_t source_stride = 0;
    int64_t destination_stride = 0;
  };
  /// What the outer axes have settled so far.
  struct Cell {
    Content content = Content::source;
    int axes_in_halo = 0;
    int64_t source = 0;
    int64_t destination = 0;
  };
  /// Coordinates [first, end) of the innermost axis.
  struct Strip {
    int64_t first = 0;
    int64_t end = 0;
  };

  Cell advance(Cell cell, size_t axis, int64_t coordinate) const;
  void walk(size_t axis, const Cell& outer, Strip strip, const Visitor& visit) const;
  void walk_line(const Cell& outer, Strip strip, const Visitor& visit) const;

  const Transfer& transfer_;
  const std::byte* source_;
  /// In destination order.
  std::vector<Axis> axes_;
  Cell origin_;
  std::optional<IndexedAxis> gather_;
  std::optional<IndexedAxis> scatter_;
};

}  // namespace ptxdma
