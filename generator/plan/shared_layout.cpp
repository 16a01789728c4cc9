#include "plan/shared_layout.hpp"

#include <algorithm>

#include "plan/probe.hpp"

namespace ptxdma::plan {
namespace {

constexpr int kBankCycle = 128;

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
  int piece = plan.store.word;
  const auto break_at = [&](int64_t bytes) { piece = std::min({piece, grain_of(bytes), plan.tile.run_start.grain()}); };
  for (int k = 1; k <= plan.tile.cut; ++k) {
    const AxisLayout& axis = plan.layout.axes[k];
    const bool skewed = plan.shared.skew_axis == k && plan.shared.skew_bytes != 0;
    const bool has_constant = plan.tile.pulls_halo(k) && plan.pulls_constant();
    if (plan.shared.pitch[k] != axis.dst_stride || skewed || (plan.tile.pulls(k) && !has_constant)) {
      break_at(axis.dst_stride);
      break;
    }
    if (!has_constant) continue;
    // The interior is contiguous, and so is the constant.
    for (const int64_t cells : {axis.interior_begin, axis.interior_end, axis.extent}) break_at(cells * axis.dst_stride);
  }
  return piece;
}

/// Where planes interleave in a row, the words of a run lie evenly spaced in it, and no pitch can spread them over
/// the banks. A rotation can, for one more instruction a word.
void choose_rotation(BoxPlan& plan) {
  // Per 512 bytes. With fewer, shared memory keeps pace.
  constexpr double kFewWavefronts = 40;
  StorePass& store = plan.store;
  if (store.word != 4 || store.piece == 4 || plan.tile.cut != 1 || !plan.tile.in_row[1] || plan.tile.pulls(1)) return;
  const auto wavefronts = [&] {
    return Probe::of_stores(plan).wavefronts(plan.shared, store.piece) * 512 / (kWarp * store.piece);
  };
  double least = wavefronts();
  if (least <= kFewWavefronts) return;
  int best = 0;
  for (int period = kWarp / 2; period > 0; period /= 2) {
    store.rotation_period = period;
    const double passes = wavefronts();
    if (passes < least) best = period;
    least = std::min(least, passes);
  }
  store.rotation_period = best;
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
  if (const auto k = tile.pulled_gather) reach[*k] = plan.layout.axes[*k].src_rows;
  int64_t low = 0;
  int64_t high = 0;
  for (int k = 0; k < plan.layout.rank(); ++k) (shared.pitch[k] < 0 ? low : high) += shared.offset(k, reach[k] - 1);

  const Overhang overhang(plan);
  shared.origin = round_up(overhang.before - low, kVector) + (plan.load.realigns ? floor_mod(-tile.row_begin, 4) : 0);
  // A vector more allows for the source's misalignment, and for the word that a shifted read adds.
  shared.constant = round_up(shared.origin + high + 1 + overhang.after + 4, kVector) + kVector;
  shared.flags = shared.constant + (plan.makes_up_cells() ? kVector + 4 : 0);
  shared.mbarriers = round_up(shared.flags + (plan.box->skips_rows() ? 4 * team.dma_warps : 0), 8);
  shared.bytes =
      round_up(shared.mbarriers + (plan.load.engine == Engine::bulk ? 8 * team.dma_threads() : 0), kBankCycle);
}

}  // namespace

void lay_out_shared(BoxPlan& plan, const Team& team) {
  const Probe writes = Probe::of_loads(plan);
  const Probe reads = Probe::of_stores(plan);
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
  if (!shares_loads) choose_rotation(plan);
  set_bounds(plan, team);
}

}  // namespace ptxdma::plan
