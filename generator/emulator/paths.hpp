#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "emulator/lanes.hpp"

namespace ptxdma::emulator {

/// Lanes of one warp that are at the same step.
struct Path {
  uint32_t step = 0;
  LaneMask lanes = 0;
  /// At a barrier or vote, until the other lanes come.
  bool held = false;
};

/// A warp's lanes that are neither running nor done. Running the earliest first makes the lanes of a loop or an
/// `if` meet again where it ends.
class Paths {
 public:
  void add(Path path) {
    if (path.lanes == 0) return;
    const auto place = std::ranges::lower_bound(paths_, path.step, {}, &Path::step);
    if (place != paths_.end() && place->step == path.step) {
      *place = {path.step, place->lanes | path.lanes};
    } else {
      paths_.insert(place, path);
    }
  }

  /// Removes the earliest path that is not held. A path that is all that remains has none to wait for.
  std::optional<Path> take() {
    const auto found = paths_.size() == 1 ? paths_.begin() : std::ranges::find(paths_, false, &Path::held);
    if (found == paths_.end()) return std::nullopt;
    const Path path = *found;
    paths_.erase(found);
    return path;
  }

  /// Where a path running from `step` would meet another.
  uint32_t next_after(uint32_t step) const {
    const auto next = std::ranges::upper_bound(paths_, step, {}, &Path::step);
    return next == paths_.end() ? std::numeric_limits<uint32_t>::max() : next->step;
  }

  const std::vector<Path>& all() const { return paths_; }
  bool empty() const { return paths_.empty(); }

 private:
  std::vector<Path> paths_;
};

}  // namespace ptxdma::emulator
