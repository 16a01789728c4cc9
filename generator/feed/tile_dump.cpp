#include "feed/tile_dump.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace ptxdma::feed {
namespace {

int64_t product(const std::vector<int64_t>& factors) {
  return std::reduce(factors.begin(), factors.end(), int64_t{1}, std::multiplies());
}

}  // namespace

TileDump::TileDump(const FeedPlan& plan, const SizeValues& sizes) : plan_(plan), sizes_(sizes) {
  const Feed& feed = *plan.feed;
  for (int k = 0; k < feed.rank(); ++k) {
    const int64_t tiles = ceil_div(feed.transfer.shape[k].evaluate(sizes), feed.tile[k]);
    counts.push_back(tiles == 0 ? 0 : tiles + feed.stream(k).before + feed.stream(k).after);
    extents.push_back(feed.tile[k] + feed.surround(k).before + feed.surround(k).after);
  }
}

int64_t TileDump::tiles() const { return product(counts); }
int64_t TileDump::cells_per_tile() const { return product(extents); }

std::vector<std::string> TileDump::compare(const Signature& signature, HostBuffers before, HostBuffers after,
                                           std::span<const std::byte> dump) const {
  if (tiles() == 0) return {};
  const Feed& feed = *plan_.feed;
  Spec move{.transfers = {*plan_.array}, .signature = signature};
  move.signature.buffers.push_back({.name = std::string(kShared), .read = !feed.loads(), .written = feed.loads()});
  Transfer& transfer = move.transfers.front();

  // The dense array reaches as far as the tiles do.
  std::vector<int64_t> strides(feed.rank());
  int64_t cells = 1;
  for (int k = feed.rank() - 1; k >= 0; --k) {
    const int64_t extent = (counts[k] - 1) * feed.tile[k] + extents[k];
    Halo::Radius& radius = transfer.halo.radius[k];
    radius.before -= plan_.shift[k];
    if (feed.loads()) radius.after = extent - radius.before - transfer.shape[k].evaluate(sizes_);
    strides[k] = std::exchange(cells, cells * extent);
  }
  (feed.loads() ? transfer.dst : transfer.src).strides.assign(strides.begin(), strides.end());

  const int element = transfer.element_bytes;
  const int64_t per_tile = cells_per_tile();
  std::vector<std::byte> dense(cells * element);
  std::vector<bool> seen(cells);
  for (int64_t number = 0, total = tiles() * per_tile; number < total; ++number) {
    int64_t tile = number / per_tile;
    int64_t cell = number % per_tile;
    int64_t place = 0;
    for (int k = feed.rank() - 1; k >= 0; tile /= counts[k], cell /= extents[k], --k) {
      place += (tile % counts[k] * feed.tile[k] + cell % extents[k]) * strides[k];
    }
    const auto value = dump.subspan(number * element, element);
    if (seen[place] && !std::equal(value.begin(), value.end(), &dense[place * element])) {
      return {
          fmt::format("cell {} of tile {} differs from an earlier tile's copy", number % per_tile, number / per_tile)};
    }
    seen[place] = true;
    std::ranges::copy(value, &dense[place * element]);
  }
  std::vector<std::byte> dense_before = dense;
  before.emplace_back(dense_before);
  after.emplace_back(dense);
  return compare_with_reference(move, sizes_, before, after);
}

}  // namespace ptxdma::feed
