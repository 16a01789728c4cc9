#pragma once

#include <vector>

#include "spec/spec.hpp"

namespace ptxdma::plan {

/// One loop of a box. Strides are in bytes.
struct Axis {
  Polynomial extent;
  Polynomial src_stride;
  Polynomial dst_stride;
  /// Position p is source coordinate `first + p`, which the boundary rule folds into [0, interior).
  bool padded = false;
  bool src_indexed = false;
  bool dst_indexed = false;
  Polynomial first;
  Polynomial interior;
  /// Before and after the interior, together.
  int64_t halo_cells = 0;
  /// Position p is position `dst_first + p` of the destination's index.
  Polynomial dst_first;

  bool plain() const { return !padded && !src_indexed && !dst_indexed; }
};

/// A transfer, or one window of it, reduced to nested loops that move a byte each.
///
/// Axis 0 counts adjacent bytes, whole elements of them. The others follow by rising destination stride,
/// turned to run forwards there, and neighbours that are contiguous on both sides are merged.
/// A (1080, 1920, 3) f16 image turned to planes has the axes (2; 1, 1), (2073600; 6, 2), (3; 2, 4147200).
struct Box {
  const Transfer* transfer = nullptr;
  int transfer_number = 0;
  std::vector<Axis> axes;
  Polynomial src_offset;
  Polynomial dst_offset;

  /// A bad source index leaves cells of the destination unwritten.
  bool skips_rows() const { return transfer->src.index && transfer->src.index->out_of_range != OutOfRange::zero; }
};

/// Leaves out boxes that are empty whatever the sizes. The boxes point into `spec`.
std::vector<Box> boxes_of(const Spec& spec);

}  // namespace ptxdma::plan
