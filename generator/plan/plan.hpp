#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "plan/box.hpp"
#include "plan/layout.hpp"

namespace ptxdma::plan {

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
  /// A row's bytes, from the address of the tile's first position.
  int64_t row_begin = 0;
  int64_t row_bytes = 0;
  Residue row_start;
  /// Of the contiguous stretch of the source that the tile reads, which may be several rows.
  int64_t stretch_bytes = 0;
  int stretch_axis = 0;
  int64_t run_bytes = 0;
  Residue run_start;
  /// Neighbouring runs meet inside sectors that no lead covers. The edge pass writes those sectors whole.
  bool seams = false;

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

/// Position c lies at origin + sum of c[k] * pitch[k], plus the skew, plus the source's misalignment.
struct SharedLayout {
  std::vector<int64_t> pitch;
  int64_t origin = 0;
  /// Every `skew_period` positions of this axis move the rest on by `skew_bytes`, to other banks.
  int skew_axis = 0;
  int64_t skew_period = 1;
  int64_t skew_bytes = 0;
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
  /// Fetch the sectors that the view covers in part into L2 before writing them.
  bool prefetch = false;
  Sweep sweep;
};

/// The demands of a plan, from which its time is estimated.
struct Demand {
  /// Time in DRAM and L2, where a plain copy is 1.
  double memory = 1;
  /// Per 512 bytes moved.
  double instructions = 0;
  double wavefronts = 0;
  /// Bytes of the destination that the tiles resident on an SM hold together.
  double resident_bytes = 1e9;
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

  /// The main store pass writes whole units of this many bytes; the edge pass writes the rest.
  int store_unit() const { return tile.seams ? kSector : store.word; }
};

GridShare grid_share(const BoxPlan& plan, int tiles_per_block);
/// At the typical sizes.
double tiles_of(const Layout& layout, const Tile& tile);

/// Which ends of runs can fall inside a unit of the main store pass.
struct Edges {
  bool heads = false;
  bool tails = false;
  bool tails_in_every_tile = false;
};
Edges edges_of(const BoxPlan& plan);

/// How far from a run's nominal start the main pass reads. A short run is read beyond its end.
int64_t readable_bytes(const BoxPlan& plan);
/// The shared offset of the byte that lies this far into a run, its lead included.
int64_t offset_along_run(const BoxPlan& plan, int64_t byte);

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
  /// The first is for the usual arguments and sets the grid. The last serves all arguments.
  std::vector<Variant> variants;
};

/// The most that any box needs.
int64_t stage_bytes(const Plan& plan);

}  // namespace ptxdma::plan
