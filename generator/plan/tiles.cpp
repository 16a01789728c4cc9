#include "plan/tiles.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <set>

#include "plan/tile_order.hpp"

namespace ptxdma::plan {
namespace {

using Extents = std::vector<int64_t>;

int64_t interior_bytes(const AxisLayout& axis) {
  return (axis.interior_end - axis.interior_begin) * std::abs(axis.src_stride);
}

bool is_tiled(const AxisLayout& axis, int64_t extent) { return !axis.fixed_extent || extent < axis.extent; }

void find_runs(const Layout& layout, bool with_lead, Tile& tile) {
  while (tile.cut + 1 < layout.chain && tile.extent[tile.cut] == layout.axes[tile.cut].extent &&
         tile.extent[tile.cut + 1] > 1) {
    ++tile.cut;
  }
  const AxisLayout& cut = layout.axes[tile.cut];
  const Residue line_start = layout.dst_start_from(tile.cut + 1);
  tile.is_cut = is_tiled(cut, tile.extent[tile.cut]);
  tile.run_bytes = tile.extent[tile.cut] * cut.dst_stride;
  tile.run_start = tile.is_cut ? line_start.plus_multiples_of(grain_of(tile.run_bytes)) : line_start;
  if (with_lead && tile.is_cut && tile.run_bytes >= kSector) {
    tile.lead = ceil_div(tile.run_start.furthest_past(kSector), cut.dst_stride);
    if (tile.lead >= tile.extent[tile.cut]) tile.lead = 0;
    tile.lead_bytes = tile.lead * cut.dst_stride;
  }
  const bool between_tiles = tile.is_cut && tile.lead == 0 && tile.run_start.grain() < kSector;
  const bool between_lines = tile.cut + 1 < layout.chain && line_start.grain() < kSector;
  tile.seams = (between_tiles || between_lines) && tile.run_bytes >= kSector;
}

/// Whether loading the gap from one stretch to the next costs less than stepping over it.
bool is_near(int64_t stretch_bytes, int64_t stride) {
  return stride - stretch_bytes <= std::min<int64_t>(3 * stretch_bytes, kVector);
}

Stretch stretch_of(const Layout& layout, const Tile& tile, Side side, const std::vector<int>& order) {
  Stretch stretch;
  for (const int k : order) {
    const AxisLayout& axis = layout.axes[k];
    if (tile.extent[k] == 1 || axis.stride(side) == 0) continue;
    const double positions =
        static_cast<double>(axis.extent) / static_cast<double>(ceil_div(axis.extent, tile.extent[k]));
    // Random indices spread the positions over all the rows.
    const double covered = axis.indexed(side) ? static_cast<double>(axis.rows(side)) : positions;
    const auto stride = static_cast<double>(std::abs(axis.stride(side)));
    const double apart = side == Side::source && tile.pulled_gather == k ? stride : stride * covered / positions;
    if (apart - stretch.span >= kDramAtom) break;
    stretch = {stretch.span + (covered - 1) * stride, stretch.moved * positions, k};
  }
  return stretch;
}

/// A row takes in axes while the gaps that they open are small. A padded axis ends it, and must give its
/// halo cells bytes of their own, unless its halo is pulled. With `splits` it also ends at an aligned axis that runs
/// span.
void find_rows(const Layout& layout, Pulls pulls, bool splits, Tile& tile) {
  tile.in_row.assign(layout.rank(), false);
  tile.pulled_halos.clear();
  tile.pulled_gather.reset();
  tile.row_begin = 0;
  tile.row_bytes = 1;
  bool overlaps = false;
  for (const int k : layout.source_order) {
    const AxisLayout& axis = layout.axes[k];
    const int64_t stride = std::abs(axis.src_stride);
    const int64_t gap = stride - tile.row_bytes;
    // However long a broadcast is, every tile can hold its one cell and the halo's constant.
    const bool pulled = (axis.padded && axis.affine && stride == 0) ||
                        (holds_framed(layout, tile, k) && interior_bytes(axis) <= pulls.halo_bytes);
    const bool gathered = pulls.gather && axis.choices_are_fixed;
    const bool ends_row = axis.padded && !pulled;
    const bool takes_fringe = !overlaps && gap >= 0 && !tile.pulled_gather;
    if (k > 0 && (tile.held(k) == 1 || !(axis.loads_as_run || gathered) || (ends_row && !takes_fringe))) continue;
    if (!is_near(tile.row_bytes, stride)) break;
    if (splits && k > 0 && k <= tile.cut && axis.src_grain >= kVector && !axis.padded && !gathered) break;
    tile.in_row[k] = true;
    if (pulled) tile.pulled_halos.push_back(k);
    if (gathered) tile.pulled_gather = k;
    const int64_t first = pulled ? axis.interior_begin : 0;
    const int64_t last = (pulled ? axis.interior_end : gathered ? axis.src_rows : tile.held(k)) - 1;
    tile.row_bytes += (last - first) * stride;
    tile.row_begin += std::min(first * axis.src_stride, last * axis.src_stride);
    overlaps = overlaps || gap < 0;
    if (ends_row) break;
  }
  tile.row_start = layout.src_start.plus(tile.row_begin);
  for (int k = 0; k < layout.rank(); ++k) {
    if (tile.pulled_gather == k) continue;
    const AxisLayout& axis = layout.axes[k];
    tile.row_start = tile.row_start.plus(-tile.lead_on(k) * axis.src_stride);
    if (!tile.in_row[k]) {
      tile.row_start = tile.row_start.plus_multiples_of(axis.src_grain);
    } else if (is_tiled(axis, tile.extent[k])) {
      tile.row_start = tile.row_start.plus_multiples_of(grain_of(tile.extent[k] * axis.src_stride));
    }
  }
}

/// Vectors, unless rows are so short that narrower loads waste fewer registers.
int chunk_for(const Layout& layout, const Tile& tile) {
  int best = kVector;
  const auto registers = [&](int chunk) {
    const bool realigns = widest_shared_store(layout, tile, chunk) < std::min(chunk, 4);
    return chunks_per_row(tile, chunk) * (ceil_div(chunk, 4) + (realigns ? 2 : 1));
  };
  for (int chunk = kVector / 2; chunk >= layout.element; chunk /= 2) {
    const bool storable = chunk >= 4 || widest_shared_store(layout, tile, chunk) == chunk;
    if (storable && registers(chunk) < registers(best)) best = chunk;
  }
  return best;
}

class TileSearch {
 public:
  TileSearch(const Layout& layout, int64_t budget, Pulls pulls, bool with_lead)
      : layout_(layout), budget_(budget), pulls_(pulls), with_lead_(with_lead) {}

  TileChoice choice(const Extents& extents) const {
    Tile tile{.extent = extents};
    find_runs(layout_, with_lead_, tile);
    find_rows(layout_, pulls_, false, tile);
    const int chunk = chunk_for(layout_, tile);
    return {std::move(tile), chunk};
  }

  Extents smallest() const {
    Extents extents(layout_.rank(), 1);
    extents[0] = std::min<int64_t>(layout_.axes[0].extent, kSector);
    return extents;
  }

  /// Grows axes in this order until they hold `bytes` together.
  Extents reaching(const std::vector<int>& order, int64_t bytes) const {
    Extents extents = smallest();
    for (const int k : order) {
      const int64_t whole = layout_.axes[k].extent;
      if (whole > bytes + bytes / 2) {
        extents[k] = std::max(extents[k], tidied(k, bytes));
        break;
      }
      extents[k] = whole;
      bytes = ceil_div(bytes, whole);
    }
    return extents;
  }

  /// Grows axes in this order for as long as the tile fits.
  Extents filled(Extents extents, const std::vector<int>& order) const {
    for (const int k : order) {
      Extents trial = extents;
      const int64_t step = k == 0 ? kSector : 1;
      const int64_t whole = layout_.axes[k].extent;
      const auto fits_with = [&](int64_t extent) {
        trial[k] = extent;
        return fits(trial);
      };
      const int64_t most = budget_ / (volume(extents) / extents[k]);
      if (whole == extents[k] || (whole <= most && fits_with(whole))) {
        extents[k] = whole;
        continue;
      }
      int64_t low = extents[k] / step;
      int64_t high = std::min(whole - 1, most) / step;
      for (int64_t middle = high; low < high; middle = (low + high + 1) / 2) {
        if (fits_with(middle * step)) {
          low = middle;
        } else {
          high = middle - 1;
        }
      }
      if (low * step > extents[k]) extents[k] = std::max(extents[k], tidied(k, low * step));
    }
    return extents;
  }

  bool fits(const Extents& extents) const {
    if (volume(extents) > budget_) return false;
    const auto [tile, chunk] = choice(extents);
    int64_t chunks = chunks_per_row(tile, chunk);
    for (int k = 0; k < layout_.rank(); ++k) chunks *= tile.in_row[k] ? 1 : tile.held(k);
    return chunks * std::max(chunk, 4) <= budget_;
  }

 private:
  static int64_t volume(const Extents& extents) {
    return std::reduce(extents.begin(), extents.end(), int64_t{1}, std::multiplies());
  }

  /// The extent near `most` that keeps tiles aligned, and leaves no sliver of a last tile.
  int64_t tidied(int k, int64_t most) const {
    const AxisLayout& axis = layout_.axes[k];
    const int64_t stride = std::min(axis.dst_stride, std::abs(axis.src_stride));
    int64_t multiple = kLine / grain_of(stride, kLine);
    // Along the destination whole sectors are worth more of the budget than whole lines.
    const int64_t sectors = k < layout_.chain ? kSector / grain_of(axis.dst_stride) : 1;
    multiple = std::max({multiple, sectors, static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(most))) / 4});
    if (k == 0) multiple = kLine;
    while (multiple > (k == 0 ? kSector : 1) && most % multiple * (multiple <= sectors ? 3 : 6) > most) multiple /= 2;
    most = std::max(multiple, round_down(most, multiple));
    return std::min(axis.extent, round_up(ceil_div(axis.extent, ceil_div(axis.extent, most)), multiple));
  }

  const Layout& layout_;
  int64_t budget_;
  Pulls pulls_;
  bool with_lead_;
};

}  // namespace

int64_t chunks_per_row(const Tile& tile, int chunk) {
  return ceil_div(tile.row_bytes + tile.row_start.furthest_past(chunk), chunk);
}

int widest_shared_store(const Layout& layout, const Tile& tile, int chunk) {
  for (int k = 0; k < layout.rank(); ++k) {
    if (!tile.in_row[k] && !layout.axes[k].affine) chunk = std::min(chunk, layout.axes[k].src_grain);
  }
  return chunk;
}

std::vector<Pulls> pull_choices(const Layout& layout) {
  std::vector<Pulls> choices{{}};
  const auto offer = [&](Pulls pulls, const auto& matters) {
    if (std::ranges::any_of(layout.axes, matters)) choices.push_back(pulls);
  };
  offer({.gather = true}, [](const AxisLayout& axis) {
    constexpr int64_t kMoreThanAnyStage = 1 << 18;
    const int64_t stride = std::abs(axis.src_stride);
    return axis.choices_are_fixed && stride < kSector && axis.src_rows * stride < kMoreThanAnyStage;
  });
  offer({.halo_bytes = -1},
        [](const AxisLayout& axis) { return axis.interior_end > 0 && interior_bytes(axis) <= Pulls().halo_bytes; });
  constexpr int64_t kLongestPulled = 4096;
  offer({.halo_bytes = kLongestPulled}, [](const AxisLayout& axis) {
    return interior_bytes(axis) > Pulls().halo_bytes && interior_bytes(axis) <= kLongestPulled;
  });
  return choices;
}

std::vector<TileChoice> tile_choices(const Layout& layout, int64_t budget, Pulls pulls) {
  std::vector<int> dst_order(layout.rank());
  std::iota(dst_order.begin(), dst_order.end(), 0);
  const bool same_order = dst_order == layout.source_order;

  std::vector<TileChoice> choices;
  std::set<std::pair<Extents, int64_t>> seen;
  for (const bool with_lead : {false, true}) {
    if (with_lead &&
        std::ranges::all_of(choices, [](const TileChoice& c) { return c.tile.run_start.grain() == kSector; }))
      break;
    const TileSearch search(layout, budget, pulls, with_lead);
    const auto add = [&](const Extents& start, const std::vector<int>& order) {
      if (!choices.empty() && !search.fits(start)) return;
      TileChoice choice = search.choice(search.filled(start, order));
      if (!seen.emplace(choice.tile.extent, choice.tile.lead).second) return;
      choice.tile.src_stretch = stretch_of(layout, choice.tile, Side::source, layout.source_order);
      choice.tile.dst_stretch = stretch_of(layout, choice.tile, Side::destination, dst_order);
      choice.tile.order = order_tiles(layout, choice.tile);
      choices.push_back(std::move(choice));
    };
    add(search.smallest(), dst_order);
    for (int64_t bytes = kSector; bytes < budget && !same_order; bytes *= 2) {
      add(search.reaching(dst_order, bytes), layout.source_order);
      add(search.reaching(layout.source_order, bytes), dst_order);
    }
  }
  if (pulls.gather) std::erase_if(choices, [](const TileChoice& choice) { return !choice.tile.pulled_gather; });
  const auto splits_sectors = [&](const TileChoice& choice) {
    return choice.tile.run_bytes < kSector && (choice.tile.is_cut || choice.tile.cut + 1 < layout.chain);
  };
  if (!std::ranges::all_of(choices, splits_sectors)) std::erase_if(choices, splits_sectors);
  // Lanes that step through one row by a power of two meet in one bank, and only separate rows can be padded.
  for (size_t k = 0, unsplit = choices.size(); k < unsplit; ++k) {
    TileChoice split = choices[k];
    find_rows(layout, pulls, true, split.tile);
    const bool same_loads = split.tile.row_start.grain() >= kVector && split.tile.row_bytes > kVector / 2;
    if (split.tile.in_row != choices[k].tile.in_row && split.tile.pulled_gather == choices[k].tile.pulled_gather &&
        same_loads)
      choices.push_back(std::move(split));
  }
  return choices;
}

}  // namespace ptxdma::plan
