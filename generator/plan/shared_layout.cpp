#include "plan/shared_layout.hpp"

#include <algorithm>

#include "emulator/traffic.hpp"

namespace ptxdma::plan {
namespace {

constexpr int kBankCycle = 128;

/// The positions that the lanes of the first warps reach in the first step of a sweep.
class Probe {
 public:
  static Probe of_writes(const BoxPlan& plan) {
    return {plan, plan.load.sweep, [&](int64_t access, std::vector<int64_t>& position) {
              int64_t start = plan.tile.row_start.value;
              for (int k = 0; k < plan.layout.rank(); ++k) start += position[k] * plan.layout.axes[k].src_stride;
              position[0] = access * plan.load.chunk - floor_mod(start, plan.load.chunk);
            }};
  }

  static Probe of_reads(const BoxPlan& plan) {
    return {plan, plan.store.sweep, [&](int64_t access, std::vector<int64_t>& position) {
              const std::vector<AxisLayout>& axes = plan.layout.axes;
              int64_t start = plan.tile.run_start.value;
              for (int k = 0; k < plan.layout.rank(); ++k) start += position[k] * axes[k].dst_stride;
              int64_t byte = access * plan.store.word - floor_mod(start, plan.store.window) + plan.tile.lead_bytes;
              byte = std::max<int64_t>(byte, 0);
              for (int k = plan.tile.cut; k >= 0; byte %= axes[k--].dst_stride) position[k] = byte / axes[k].dst_stride;
            }};
  }

  double wavefronts(const SharedLayout& shared, int bytes) const {
    const size_t rank = shared.pitch.size();
    int total = 0;
    for (size_t first = 0; first < lanes_; first += kWarp) {
      emulator::WarpAccess access{.bytes = bytes};
      for (size_t lane = first; lane < std::min(lanes_, first + kWarp); ++lane) {
        const int64_t* position = &positions_[lane * rank];
        int64_t address = int64_t{1} << 30;
        for (size_t k = 0; k < rank; ++k) address += position[k] * shared.pitch[k];
        if (shared.skew_bytes != 0) address += position[shared.skew_axis] / shared.skew_period * shared.skew_bytes;
        access.addresses[lane - first] = address & -int64_t{bytes};
        access.lanes |= 1U << (lane - first);
      }
      total += emulator::shared_wavefronts(access);
    }
    return total / static_cast<double>(ceil_div(static_cast<int64_t>(lanes_), kWarp));
  }

 private:
  template <typename Along>
  Probe(const BoxPlan& plan, const Sweep& sweep, Along along) : lanes_(std::min(threads_of(sweep), 2 * kWarp)) {
    std::vector<int64_t> position(plan.layout.rank());
    for (size_t lane = 0; lane < lanes_; ++lane) {
      std::ranges::fill(position, 0);
      auto thread = static_cast<int64_t>(lane) / sweep.front().threads;
      for (size_t k = 1; k < sweep.size(); thread /= sweep[k++].threads) {
        position[sweep[k].axis] = thread % sweep[k].threads * (sweep[k].blocked ? sweep[k].steps() : 1);
      }
      along(static_cast<int64_t>(lane) % sweep.front().threads, position);
      positions_.insert(positions_.end(), position.begin(), position.end());
    }
  }

  size_t lanes_;
  std::vector<int64_t> positions_;
};

/// How far a row's stores can reach before its first byte and past its last.
struct Overhang {
  int64_t before;
  int64_t after;

  explicit Overhang(const BoxPlan& plan) {
    const Residue end = plan.tile.row_start.plus(plan.tile.row_bytes);
    before = plan.tile.row_start.furthest_past(plan.load.chunk);
    after = plan.load.realigns ? plan.load.chunk - 1
                               : Residue{end.modulus, 0}.plus(-end.value).furthest_past(plan.load.chunk);
  }
};

/// Nests the rows in destination order, each axis at its tightest pitch plus `padding` stores.
void set_pitches(BoxPlan& plan, const std::vector<int>& padding) {
  const Overhang overhang(plan);
  const int store = plan.load.store;
  // Whole chunks lie on one grid in shared memory, so two rows need only keep out of each other's chunks.
  const bool on_grid = store == plan.load.chunk && !plan.load.realigns;
  int64_t span = plan.tile.row_bytes + overhang.after + (on_grid ? 0 : overhang.before);
  plan.shared.pitch.resize(plan.layout.rank());
  for (int k = 0; k < plan.layout.rank(); ++k) {
    const AxisLayout& axis = plan.layout.axes[k];
    const int64_t residue = axis.affine && !plan.load.realigns ? axis.src_stride : 0;
    plan.shared.pitch[k] =
        plan.tile.in_row[k] ? axis.src_stride : span + floor_mod(residue - span, store) + int64_t{padding[k]} * store;
    if (!plan.tile.in_row[k]) span += plan.shared.offset(k, plan.tile.held(k) - 1);
  }
}

int piece_of(const BoxPlan& plan) {
  for (int k = 1; k <= plan.tile.cut; ++k) {
    const int64_t stride = plan.layout.axes[k].dst_stride;
    if (plan.shared.pitch[k] != stride || (plan.shared.skew_axis == k && plan.shared.skew_bytes != 0)) {
      return std::min({plan.store.word, grain_of(stride), plan.tile.run_start.grain()});
    }
  }
  return plan.store.word;
}

void set_bounds(BoxPlan& plan, const Team& team) {
  const Tile& tile = plan.tile;
  SharedLayout& shared = plan.shared;
  std::vector<int64_t> reach = tile.extent;
  reach[tile.cut] = tile.lead + ceil_div(readable_bytes(plan), plan.layout.axes[tile.cut].dst_stride);
  for (size_t k = 1; k < plan.store.sweep.size(); ++k) {
    const Spread& spread = plan.store.sweep[k];
    if (tile.in_row[spread.axis]) reach[spread.axis] = spread.steps() * spread.threads;
  }
  int64_t low = 0;
  int64_t high = 0;
  for (int k = 0; k < plan.layout.rank(); ++k) (shared.pitch[k] < 0 ? low : high) += shared.offset(k, reach[k] - 1);

  const Overhang overhang(plan);
  shared.origin = round_up(overhang.before - low, kVector) + (plan.load.realigns ? floor_mod(-tile.row_begin, 4) : 0);
  // A vector more allows for the source's misalignment, and for the word that a shifted read adds.
  shared.flags = round_up(shared.origin + high + 1 + overhang.after + 4, kVector) + kVector;
  shared.mbarriers = round_up(shared.flags + (plan.box->skips_rows() ? 4 * team.dma_warps : 0), 8);
  shared.bytes =
      round_up(shared.mbarriers + (plan.load.engine == Engine::bulk ? 8 * team.dma_threads() : 0), kBankCycle);
}

}  // namespace

void lay_out_shared(BoxPlan& plan, const Team& team) {
  const Probe writes = Probe::of_writes(plan);
  const Probe reads = Probe::of_reads(plan);
  const int store = plan.load.store;
  const bool shares_loads =
      std::ranges::any_of(plan.store.sweep, [](const Spread& s) { return s.blocked && s.steps() > 1; });
  const auto wavefronts = [&](const std::vector<int>& padding) {
    set_pitches(plan, padding);
    const bool rows_are_aligned = plan.tile.row_start.grain() >= store && plan.tile.row_bytes == store;
    const int read = shares_loads ? store : rows_are_aligned ? piece_of(plan) : std::min(piece_of(plan), store);
    return writes.wavefronts(plan.shared, store) / store + reads.wavefronts(plan.shared, read) / read;
  };

  std::vector<int> padding(plan.layout.rank());
  double least = wavefronts(padding);
  bool may_skew = true;
  for (int k = 1; k < plan.layout.rank(); ++k) {
    const auto spans_lanes = [&](const Sweep& sweep) {
      int lanes = 1;
      for (const Spread& spread : sweep) {
        if (spread.axis == k) return lanes < kWarp && spread.threads > 1;
        lanes *= spread.threads;
      }
      return false;
    };
    if (plan.tile.in_row[k] || (k > plan.tile.cut && !spans_lanes(plan.store.sweep) && !spans_lanes(plan.load.sweep)))
      continue;
    // When a lane takes several rows, padding moves whole groups of them; a skew tells the groups apart.
    const int64_t rows_per_lane = k <= plan.tile.cut ? plan.store.word / plan.layout.axes[k].dst_stride : 0;
    const bool skews = may_skew && rows_per_lane > 1 && plan.tile.held(k) > rows_per_lane;
    SharedLayout best = plan.shared;
    std::vector<int> trial = padding;
    for (int skew = 0; skew <= (skews ? store : 0); skew += store) {
      if (skews) plan.shared = {.skew_axis = k, .skew_period = rows_per_lane, .skew_bytes = skew};
      for (trial[k] = 0; trial[k] < std::min(8, kBankCycle / store); ++trial[k]) {
        // Padding must earn the shared memory that it takes.
        const double passes = wavefronts(trial);
        const int added = trial[k] * store;
        const double cost = passes * (1 + 0.25 * (added + skew) / static_cast<double>(plan.shared.pitch[k] - added));
        if (cost >= least) continue;
        least = cost;
        best = plan.shared;
        padding = trial;
      }
    }
    plan.shared = best;
    may_skew = best.skew_bytes == 0;
    least = wavefronts(padding);
  }
  plan.store.piece = piece_of(plan);
  set_bounds(plan, team);
}

double wavefronts_per_write(const BoxPlan& plan) {
  return Probe::of_writes(plan).wavefronts(plan.shared, plan.load.store);
}

double wavefronts_per_read(const BoxPlan& plan, int bytes) {
  return Probe::of_reads(plan).wavefronts(plan.shared, bytes);
}

}  // namespace ptxdma::plan
