#pragma once

#include <string>
#include <vector>

#include "feed/plan.hpp"
#include "spec/reference.hpp"

namespace ptxdma::feed {

/// All of a feed's tiles with their halos, one after another: what a stand-in consumer writes out, or a stand-in
/// producer reads. Both the tiles and their cells are in row-major order.
class TileDump {
 public:
  TileDump(const FeedPlan& plan, const SizeValues& sizes);

  /// Per axis. Extra steps count as tiles.
  std::vector<int64_t> counts;
  std::vector<int64_t> extents;

  int64_t tiles() const;
  int64_t cells_per_tile() const;
  int64_t bytes() const { return tiles() * cells_per_tile() * plan_.array->element_bytes; }

  /// Judges a run by the reference for the move between the feed's view and a dense array. The buffers are the
  /// signature's. Returns the first few differences; none means right.
  std::vector<std::string> compare(const Signature& signature, HostBuffers before, HostBuffers after,
                                   std::span<const std::byte> dump) const;

 private:
  const FeedPlan& plan_;
  const SizeValues& sizes_;
};

}  // namespace ptxdma::feed
