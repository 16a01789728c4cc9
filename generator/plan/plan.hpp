#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "plan/box.hpp"
#include "plan/layout.hpp"

namespace ptxdma::plan {

/// A piece of memory that a tile touches throughout, with no gap that DRAM could skip. It may be several rows or runs.
struct Stretch {
  double span = 1;
  /// Of the span's bytes, those that the tile moves. Both are means over the tiles.
  double moved = 1;
  /// The outermost axis that it spans.
  int axis = 0;
};

/// How tiles are numbered, which is about the order in which blocks start.
struct TileOrder {
  /// From the one that varies fastest.
  std::vector<int> axes;
  /// This axis is taken `band` tiles at a time, and its bands vary slowest of all.
  int banded_axis = -1;
  int64_t band = 1;
  /// What DRAM moves more than once, per byte of the transfer.
  double refetched = 0;
};

/// The part of a box that passes through shared memory at once.
///
/// It is loaded as *rows*, each one stretch of the source, and stored as *runs*, each one stretch of the
/// destination. A row spans the axes marked `in_row`; a run spans axes 0 to `cut`.
struct Tile {
  std::vector<int64_t> extent;
  int cut = 0;
  /// Positions before the tile on the cut axis that it also loads, so that each run can start and end
  /// on the sector boundary below its nominal one.
  int64_t lead = 0;
  int64_t lead_bytes = 0;
  /// More than one tile may lie along the cut axis.
  bool is_cut = false;
  std::vector<bool> in_row;
  /// Padded axes inside a row, short or broadcast. Shared memory holds only their interior, and the store pass makes
  /// up the halo.
  std::vector<int> pulled_halos;
  /// A gathered axis inside a row. Shared memory holds every cell that the index could choose, and the store pass
  /// chooses.
  std::optional<int> pulled_gather;
  /// A row's bytes, from the address of the tile's first position.
  int64_t row_begin = 0;
  int64_t row_bytes = 0;
  Residue row_start;
  Stretch src_stretch;
  Stretch dst_stretch;
  int64_t run_bytes = 0;
  Residue run_start;
  /// Neighbouring runs meet inside sectors that no lead covers. The edge pass writes those sectors whole.
  bool seams = false;
  TileOrder order;

  bool pulls_halo(int axis) const { return std::ranges::contains(pulled_halos, axis); }
  /// Neighbouring positions of the axis need not be neighbours in shared memory.
  bool pulls(int axis) const { return pulls_halo(axis) || pulled_gather == axis; }
  int64_t lead_on(int axis) const { return axis == cut ? lead : 0; }
  int64_t held(int axis) const { return extent[axis] + lead_on(axis); }
};

/// How one axis of a pass is dealt out: `threads` positions at a time, in unrolled steps.
struct Spread {
  int axis = 0;
  int64_t extent = 1;
  int threads = 1;
  /// A thread takes neighbouring positions rather than every `threads`-th one.
  bool blocked = false;

  int64_t steps() const { return ceil_div(extent, threads); }
};

/// The first spread counts accesses along a row or run, and varies fastest among lanes.
using Sweep = std::vector<Spread>;

int64_t steps_of(const Sweep& sweep);
int threads_of(const Sweep& sweep);

/// Source to shared memory.
struct LoadPass {
  /// Aligned loads of this many bytes cover each row.
  int chunk = kVector;
  /// Shared addresses equal source addresses modulo this, the width of the shared stores.
  int store = kVector;
  /// Instead, each chunk is shifted so that rows start on shared words wherever they start in the source.
  bool realigns = false;
  Sweep sweep;
  /// The asynchronous engines need `store` to equal `chunk`, and do not realign.
  Engine engine = Engine::ldg;
  /// They wait for their copies at once. A feed waits later, to keep several tiles in flight.
  bool awaits = true;
};

/// The registers that hold a thread's loads in flight.
int64_t staged_words(const LoadPass& load);

/// Position c lies at origin + sum of c[k] * pitch[k], plus the skew, plus the source's misalignment.
struct SharedLayout {
  std::vector<int64_t> pitch;
  int64_t origin = 0;
  /// Every `skew_period` positions of this axis move the rest on by `skew_bytes`, to other banks.
  int skew_axis = 0;
  int64_t skew_period = 1;
  int64_t skew_bytes = 0;
  /// Where the constant of a pulled halo lies, or the zero of a pulled gather, repeated to fill a vector.
  int64_t constant = 0;
  /// Where each DMA warp has a word that says whether it met a bad index.
  int64_t flags = 0;
  /// Where each DMA thread has an mbarrier, under the bulk engine.
  int64_t mbarriers = 0;
  /// Of one stage.
  int64_t bytes = 0;

  int64_t offset(int axis, int64_t coordinate) const {
    return coordinate * pitch[axis] + (axis == skew_axis ? coordinate / skew_period * skew_bytes : 0);
  }
};

/// Shared memory to destination.
struct StorePass {
  /// Each lane stores aligned words of this many bytes, joined from pieces that are contiguous in shared memory.
  int word = 4;
  int piece = 1;
  /// Lane 0 starts at the multiple of this at or below the run's start.
  int window = kSector;
  /// The pieces' shared offsets come from a table, not from divisions.
  bool table = false;
  /// Every this many lanes, the pieces of a word are read starting from the next one, in other banks. 0 is never.
  int rotation_period = 0;
  /// Fetch the sectors that the view covers in part into L2 before writing them.
  bool prefetch = false;
  /// How many loads of the edge pass a thread keeps in flight.
  int edge_loads = 1;
  Sweep sweep;
};

/// The demands of a plan, from which its time is estimated.
struct Demand {
  /// Time in DRAM and L2, where a plain copy is 1.
  double memory = 1;
  /// Per 512 bytes moved.
  double instructions = 0;
  double wavefronts = 0;
  /// Cache lines and sectors of global memory, counted for each warp instruction.
  double load_lines = 0;
  double store_lines = 0;
  double store_sectors = 0;
  /// Wide words from many pieces, which ptxas schedules poorly.
  bool joins_narrow_pieces = false;
  /// Per thread, for ptxas to keep all the loads in flight together and spill nothing.
  int registers = 0;
  /// The time if the blocks on an SM hid nothing but each other's waits, where a plain copy is 1.
  double latency = 0;
};

struct BoxPlan {
  std::shared_ptr<const Box> box;
  Layout layout;
  Tile tile;
  LoadPass load;
  SharedLayout shared;
  StorePass store;
  Demand demand;
  /// The planner's estimate of the time per byte, where a plain copy is 1.
  double cost = 0;

  bool pulls_constant() const {
    return !tile.pulled_halos.empty() && box->transfer->halo.boundary == Boundary::constant;
  }
  bool pulls_zero() const { return tile.pulled_gather && !box->skips_rows(); }
  bool makes_up_cells() const { return pulls_constant() || pulls_zero(); }
  /// The main store pass writes whole units of this many bytes; the edge pass writes the rest.
  int store_unit() const { return tile.seams ? kSector : store.word; }
};

GridShare grid_share(const BoxPlan& plan, int tiles_per_block);
/// At the typical sizes.
int64_t tiles_along(const Layout& layout, const Tile& tile, int axis);
double tiles_of(const Layout& layout, const Tile& tile);

/// Which ends of runs can fall inside a unit of the main store pass.
struct Edges {
  bool heads = false;
  bool tails = false;
  bool tails_in_every_tile = false;
  /// The share of the tiles that have any, and the granules that the edge pass looks at in each of those.
  double tiles = 0;
  int64_t granules = 0;
};
Edges edges_of(const BoxPlan& plan);

/// Whether every tile holds the whole of a padded axis, so that its halo can come from shared memory.
bool holds_framed(const Layout& layout, const Tile& tile, int axis);
/// If so, whether its cells are few enough to be copied there one by one.
bool mirrors_fringe(const BoxPlan& plan, int axis);

/// How far from a run's nominal start the main pass reads. A short run is read beyond its end.
int64_t readable_bytes(const BoxPlan& plan);

/// Who does what in a block.
struct Team {
  /// What the spec asked for. A version of the kernel whose alignments rule it out uses `ldg`.
  Engine engine = Engine::ldg;
  bool specialized = true;
  int dma_warps = 4;
  /// The same warps as the DMA warps when not specialized.
  int consumer_warps = 4;
  int bytes_per_thread = 64;
  int stages = 1;
  int tiles_per_block = 1;
  LoadCache load_cache = LoadCache::standard;
  StoreCache store_cache = StoreCache::standard;

  int dma_threads() const { return dma_warps * kWarp; }
  int consumer_threads() const { return consumer_warps * kWarp; }
  /// Of the loads in flight per block.
  int64_t tile_bytes() const { return int64_t{dma_threads()} * bytes_per_thread; }
  int block_threads() const { return dma_threads() + (specialized ? consumer_threads() : 0); }
};

/// One version of the kernel: a plan for every box, for the arguments that its assumptions hold for.
struct Variant {
  Assumptions assumptions;
  std::vector<BoxPlan> boxes;
};

/// Every decision about a kernel.
struct Plan {
  Team team;
  /// Per thread, so that the other variants do not cost the first its occupancy. 0 leaves the choice to ptxas.
  int max_registers = 0;
  /// The first is for the usual arguments and sets the grid. The last serves all arguments.
  std::vector<Variant> variants;
};

/// The most that any box needs.
int64_t stage_bytes(const Plan& plan);

}  // namespace ptxdma::plan
