#include "plan/tile_order.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ptxdma::plan {
namespace {

/// A byte stays in the L2 cache while this much else passes through, and is gone after three times as much.
constexpr double kCachedBytes = 12 << 20;
/// Of the bytes moved: a smaller saving is not worth leaving the destination's order.
constexpr double kLeastSaving = 0.02;
/// In tiles. DRAM gains nothing from following the destination for longer.
constexpr int64_t kLongestBand = 64;

/// Memory that several tiles along one axis touch.
struct Sharing {
  int axis = 0;
  /// What DRAM moves again if the cache has lost it, per byte of the transfer.
  double bytes = 0;
  /// How many tiles apart the sharers lie.
  int64_t reach = 1;
};

class Orderer {
 public:
  Orderer(const Layout& layout, const Tile& tile) : layout_(layout), tile_(tile), plain_(layout.rank()) {
    std::iota(plain_.begin(), plain_.end(), 0);
    const double read = add_shared_atoms(Side::source, layout.source_order, tile.src_stretch, tile.row_start.grain());
    const bool whole_sectors = tile.lead > 0 || tile.seams;
    const double written =
        add_shared_atoms(Side::destination, plain_, tile.dst_stretch, whole_sectors ? kSector : tile.run_start.grain());
    footprint_ = (read + written) * layout.bytes() / tiles_of(layout, tile);
    for (int k = 0; k < layout.rank(); ++k) add_repeats(k, read);
    std::erase_if(sharings_, [&](const Sharing& sharing) { return count(sharing.axis) == 1; });
    std::ranges::stable_sort(sharings_, std::greater(), &Sharing::bytes);
  }

  TileOrder best() const {
    const TileOrder plain = rated({plain_});
    TileOrder best = plain;
    std::vector<int> early;
    for (const Sharing& sharing : sharings_) {
      if (plain.refetched < kLeastSaving) break;
      if (std::ranges::contains(early, sharing.axis)) continue;
      early.push_back(sharing.axis);
      for (int64_t tiles = kLongestBand; tiles >= 1; tiles /= 2) {
        const TileOrder order = rated(interrupted(tiles, early));
        if (order.refetched < best.refetched - kLeastSaving) best = order;
      }
    }
    return best;
  }

 private:
  int64_t count(int axis) const { return tiles_along(layout_, tile_, axis); }

  /// The first axis on which the tile ends may go on in the same atom of DRAM. Returns the bytes of the atoms that a
  /// tile touches, per byte moved.
  double add_shared_atoms(Side side, const std::vector<int>& order, const Stretch& stretch, int grain) {
    if (grain == kSector) grain = grain_of(std::llround(stretch.span), kDramAtom);
    const double touched = (std::max<double>(stretch.span, grain) + kDramAtom - grain) / stretch.moved;
    int64_t covered = 0;
    double density = 1;
    for (const int k : order) {
      const AxisLayout& axis = layout_.axes[k];
      const int64_t stride = std::abs(axis.stride(side));
      if (stride == 0 || axis.extent == 1) continue;
      if (stride - covered >= kDramAtom) break;
      if (k > 0)
        density *= std::min(1.0, static_cast<double>(std::max<int64_t>(covered, 1)) / static_cast<double>(stride));
      covered += (axis.extent - 1) * stride + (covered == 0 ? 1 : 0);
      if (count(k) == 1) continue;
      sharings_.push_back({k, std::max(0.0, touched - 1 / density), axis.indexed(side) ? count(k) : 1});
      break;
    }
    return touched;
  }

  /// A broadcast, a folded halo, a lead and an index that picks a row twice all read bytes again.
  void add_repeats(int k, double read) {
    const AxisLayout& axis = layout_.axes[k];
    const auto extent = static_cast<double>(axis.extent);
    if (axis.src_stride == 0) return sharings_.push_back({k, read * (1 - 1 / static_cast<double>(count(k)))});
    if (axis.src_indexed) {
      const double picks = extent / static_cast<double>(axis.src_rows);
      sharings_.push_back({k, read * (1 + std::expm1(-picks) / picks), count(k)});
    }
    if (axis.folded_cells > 0)
      sharings_.push_back({k, read * static_cast<double>(axis.folded_cells) / extent, count(k)});
    if (tile_.lead_on(k) > 0)
      sharings_.push_back({k, read * static_cast<double>(tile_.lead) / static_cast<double>(tile_.extent[k])});
  }

  /// Up to this many tiles along the destination, then the early axes, then the rest.
  TileOrder interrupted(int64_t tiles, const std::vector<int>& early) const {
    TileOrder order;
    const auto add = [&](int axis) {
      if (!std::ranges::contains(order.axes, axis)) order.axes.push_back(axis);
    };
    int k = 0;
    for (; k < layout_.rank() && count(k) <= tiles; tiles /= count(k++)) add(k);
    if (k < layout_.rank() && tiles > 1 && !std::ranges::contains(early, k)) {
      order.banded_axis = k;
      order.band = ceil_div(count(k), ceil_div(count(k), tiles));
      add(k);
    }
    std::ranges::for_each(early, add);
    std::ranges::for_each(plain_, add);
    return order;
  }

  TileOrder rated(TileOrder order) const {
    for (const Sharing& sharing : sharings_) {
      double distance = footprint_ * static_cast<double>(sharing.reach);
      for (auto k = order.axes.begin(); *k != sharing.axis; ++k)
        distance *= static_cast<double>(*k == order.banded_axis ? order.band : count(*k));
      double lost = std::clamp((distance / kCachedBytes - 1) / 2, 0.0, 1.0);
      if (sharing.axis == order.banded_axis)
        lost = std::max(lost, std::min(1.0, static_cast<double>(sharing.reach) / static_cast<double>(order.band)));
      order.refetched += lost * sharing.bytes;
    }
    return order;
  }

  const Layout& layout_;
  const Tile& tile_;
  std::vector<int> plain_;
  /// The bytes of the cache that a tile takes.
  double footprint_ = 0;
  std::vector<Sharing> sharings_;
};

}  // namespace

TileOrder order_tiles(const Layout& layout, const Tile& tile) { return Orderer(layout, tile).best(); }

}  // namespace ptxdma::plan
