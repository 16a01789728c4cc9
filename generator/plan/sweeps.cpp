#include "plan/sweeps.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "plan/tiles.hpp"

namespace ptxdma::plan {
namespace {

/// Shares threads among the axes that count rows or runs, so that they take the fewest steps.
/// On a tie the earlier axes get them. An axis gets at least the threads that it comes with, as far as they go.
class Dealer {
 public:
  explicit Dealer(Sweep axes) : axes_(std::move(axes)) {}

  int64_t steps(int threads) { return best(0, threads).steps; }

  Sweep deal(const Spread& along, int threads) {
    Sweep sweep{along};
    threads /= along.threads;
    for (size_t k = 0; k < axes_.size(); ++k) {
      sweep.push_back(axes_[k]);
      sweep.back().threads = best(k, threads).threads;
      threads /= sweep.back().threads;
    }
    return sweep;
  }

 private:
  struct Share {
    int64_t steps = 1;
    int threads = 1;
  };

  Share best(size_t axis, int threads) {
    if (axis == axes_.size()) return {};
    if (const auto known = shares_.find({axis, threads}); known != shares_.end()) return known->second;
    const int64_t extent = axes_[axis].extent;
    Share result{std::numeric_limits<int64_t>::max()};
    // Only the most threads that leave each count for the later axes.
    for (int own = static_cast<int>(std::min<int64_t>(extent, threads)); own >= std::min(axes_[axis].threads, threads);
         own = threads / (threads / own + 1)) {
      const int64_t steps = ceil_div(extent, own) * best(axis + 1, threads / own).steps;
      if (steps < result.steps) result = {steps, own};
    }
    return shares_[{axis, threads}] = result;
  }

  Sweep axes_;
  std::map<std::pair<size_t, int>, Share> shares_;
};

/// Where rows or runs are short and close together, a warp must take neighbouring ones to use its cache lines well.
Spread spread_of(const Layout& layout, const Tile& tile, int k, Side side) {
  const int64_t stride = std::abs(layout.axes[k].stride(side));
  const int64_t lanes = stride == 0 ? 1 : kLine / stride;
  return {k, tile.held(k), static_cast<int>(std::clamp<int64_t>(lanes, 1, std::min<int64_t>(tile.held(k), kWarp)))};
}

/// How many different sets of shared offsets a thread works out: steps that differ by whole sectors
/// and whole periods of the run's inner axes reuse one.
int64_t offset_sets(const Layout& layout, const Tile& tile, const Sweep& sweep, int word) {
  const int64_t period = layout.axes[tile.cut].dst_stride;
  const Spread& along = sweep.front();
  int64_t misalignments = 1;
  for (size_t k = 1; k < sweep.size(); ++k) {
    const AxisLayout& axis = layout.axes[sweep[k].axis];
    const int64_t distinct = axis.dst_indexed && axis.dst_grain < kSector
                                 ? kSector
                                 : kSector / grain_of(int64_t{axis.dst_grain} * sweep[k].threads);
    misalignments *= std::min(sweep[k].steps(), distinct);
  }
  return std::min<int64_t>(misalignments, kSector) *
         std::min(along.steps(), period / std::gcd(period, int64_t{along.threads} * word));
}

/// The axis along which a thread's words can share loads from shared memory, if any, is dealt last and in blocks.
Sweep run_axes(const Layout& layout, const Tile& tile, int window) {
  Sweep axes;
  for (int k = tile.cut + 1; k < layout.rank(); ++k) {
    if (tile.held(k) > 1) axes.push_back(spread_of(layout, tile, k, Side::destination));
  }
  const auto shares_loads = [&](const Spread& spread) {
    const AxisLayout& axis = layout.axes[spread.axis];
    return tile.in_row[spread.axis] && tile.pulled_gather != spread.axis && std::abs(axis.src_stride) < kVector &&
           axis.dst_grain >= window && spread.threads == 1;
  };
  for (Spread& spread : axes) spread.blocked = shares_loads(spread);
  std::ranges::stable_sort(axes, {}, &Spread::blocked);
  return axes;
}

double words_per_load(const Layout& layout, const Sweep& sweep) {
  const Spread& last = sweep.back();
  if (!last.blocked) return 1;
  return static_cast<double>(
      std::min(last.steps(), kVector / std::max<int64_t>(1, std::abs(layout.axes[last.axis].src_stride))));
}

StorePass store_with(const Layout& layout, const Tile& tile, int word, int threads) {
  const bool whole_sectors = tile.seams || tile.lead > 0;
  StorePass store{.word = word, .window = whole_sectors || tile.run_bytes >= kSector ? kSector : word};
  const int64_t window_bytes = tile.run_bytes + tile.run_start.furthest_past(store.window);
  const int64_t words = std::max<int64_t>(1, round_down(window_bytes, whole_sectors ? kSector : word) / word);
  const double pieces = static_cast<double>(word) / std::min(word, layout.granule);

  Dealer dealer(run_axes(layout, tile, store.window));
  double least = std::numeric_limits<double>::max();
  // Whole sectors per step, so that no warp splits one.
  const int unit = store.window / word;
  for (int64_t lanes = std::min<int64_t>(round_up(words, unit), threads); lanes >= unit; lanes -= unit) {
    const Spread along{0, words, static_cast<int>(lanes)};
    const auto steps = static_cast<double>(along.steps() * dealer.steps(threads / along.threads));
    const bool narrow = lanes < words && lanes * word < 4 * kSector;
    const double scattered = (narrow ? 1.3 : 1) * (lanes % kWarp == 0 || kWarp % lanes == 0 ? 1 : 1.02);
    if (steps * (3 + pieces) * scattered >= least) continue;
    Sweep sweep = dealer.deal(along, threads);
    const double cost = steps * (3 + pieces + 2 * pieces / words_per_load(layout, sweep)) * scattered +
                        static_cast<double>(offset_sets(layout, tile, sweep, word)) * (4 + pieces * 3 * tile.cut);
    if (cost < least) store.sweep = std::move(sweep);
    least = std::min(least, cost);
  }
  return store;
}

}  // namespace

std::vector<LoadPass> load_choices(const Layout& layout, const Tile& tile, int chunk, int threads) {
  Sweep rows;
  for (const int k : layout.source_order) {
    if (!tile.in_row[k] && tile.held(k) > 1) rows.push_back(spread_of(layout, tile, k, Side::source));
  }
  Dealer dealer(std::move(rows));
  const int64_t chunks = chunks_per_row(tile, chunk);
  Spread best{0, chunks};
  int64_t fewest = std::numeric_limits<int64_t>::max();
  // A step covers a whole row, or at least a cache line of it.
  const int64_t least_lanes = std::min<int64_t>({chunks, 4 * kSector / chunk, kWarp});
  for (auto lanes = static_cast<int>(std::min<int64_t>(chunks, threads)); lanes >= least_lanes;
       lanes = threads / (threads / lanes + 1)) {
    const int64_t steps = ceil_div(chunks, lanes) * dealer.steps(threads / lanes);
    if (steps < fewest) best.threads = lanes;
    fewest = std::min(fewest, steps);
  }

  const int widest = widest_shared_store(layout, tile, chunk);
  const bool realigns = widest < std::min(chunk, 4);
  std::vector<LoadPass> choices{{chunk, realigns ? 4 : widest, realigns, dealer.deal(best, threads)}};
  // Word stores allow pitches that spread a column over all the banks.
  if (widest > 4 && layout.element <= 4 && tile.cut > 0) choices.push_back({chunk, 4, false, choices.front().sweep});
  return choices;
}

std::optional<LoadPass> async_load(const Layout& layout, const Tile& tile, Engine engine, int widest_store,
                                   int threads) {
  if (widest_store < (engine == Engine::bulk ? kVector : 4)) return std::nullopt;
  LoadPass load = load_choices(layout, tile, widest_store, threads).front();
  load.engine = engine;
  return load;
}

std::vector<StorePass> store_choices(const Layout& layout, const Tile& tile, int threads) {
  std::vector<StorePass> choices;
  for (int word = kVector; word >= layout.element; word /= 2) {
    // Words that are wide for the run would leave much of it to the edge pass.
    const int grain = std::min(tile.run_start.grain(), grain_of(tile.run_bytes));
    const bool too_wide = word > grain && word * 4 > tile.run_bytes;
    // Sixteen pieces a word take many registers, and never won.
    const bool too_many_pieces = tile.cut > 0 && word > 8 * layout.axes[0].extent;
    if (word > layout.element && (word > tile.run_bytes || too_wide || too_many_pieces)) continue;
    choices.push_back(store_with(layout, tile, word, threads));
    if (word <= 4 && (word <= grain || tile.run_bytes >= kSector)) break;
  }
  return choices;
}

}  // namespace ptxdma::plan
