#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "ptxdma/errors.hpp"
#include "ptxdma/launch_limits.hpp"
#include "ptxdma/manifest.hpp"

namespace ptxdma {
namespace {

constexpr int64_t kSaturated = std::numeric_limits<int64_t>::max();

int64_t divide_up(int64_t count, int64_t unit) { return count <= 0 ? 0 : (count - 1) / unit + 1; }

int64_t blocks_of(const GridShare& share, const SizeValues& sizes) {
  int64_t tiles = 1;
  for (const GridShare::Axis& axis : share.axes) {
    // Saturating, since a later axis may still be empty.
    if (__builtin_mul_overflow(tiles, divide_up(axis.extent.evaluate(sizes), axis.tile), &tiles)) tiles = kSaturated;
  }
  return tiles == kSaturated ? kSaturated : divide_up(tiles, share.tiles_per_block);
}

}  // namespace

int64_t grid_blocks(const Manifest& manifest, const SizeValues& sizes) {
  int64_t blocks = 0;
  for (const GridShare& share : manifest.grid) {
    const int64_t more = blocks_of(share, sizes);
    if (more > kMaxGridBlocks - blocks) {
      throw InputError(
          fmt::format("{} needs more than the {} blocks that a grid holds; split the transfer or raise "
                      "schedule.tiles_per_block",
                      manifest.entry, kMaxGridBlocks));
    }
    blocks += more;
  }
  return std::max<int64_t>(blocks, 1);
}

}  // namespace ptxdma
