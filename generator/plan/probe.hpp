#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace ptxdma::plan {

/// The positions that the lanes of the first warps reach in the first step of a sweep. Counts are means per warp.
class Probe {
 public:
  static Probe of_loads(const BoxPlan& plan);
  static Probe of_stores(const BoxPlan& plan);

  /// Of an access of this many bytes to shared memory.
  double wavefronts(const SharedLayout& shared, int bytes) const;
  /// How many aligned units of global memory the access touches, if indices are random.
  double units(const Layout& layout, Side side, int unit) const;
  /// The cache lines of a pulled gather's index that the stores read.
  double index_lines(const Index& index) const;

 private:
  template <typename Along>
  Probe(const BoxPlan& plan, const Sweep& sweep, Along along);
  double per_warp(size_t total) const;
  template <typename Address>
  double distinct(int unit, Address address) const;

  /// Where the stores pull a gather, its axis and how many cells it chooses from.
  int gathered_axis_ = -1;
  int64_t choices_ = 1;
  size_t lanes_;
  std::vector<int64_t> positions_;
};

}  // namespace ptxdma::plan
