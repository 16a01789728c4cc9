#include "plan/cost.hpp"

#include <cmath>

#include "plan/probe.hpp"

namespace ptxdma::plan {
namespace {

// The weights in this file were fitted to the times of 12,000 plans for 685 layouts on an H200, so as to pick
// the fastest plan for each. They rank plans; `limit.cpp` predicts times.

constexpr double kBytesPerCount = 512;
/// Each of an SM's four schedulers has these for the warps that it holds, and deals them out in eights.
constexpr int64_t kRegistersPerLane = 512;
constexpr int64_t kSchedulers = 4;
constexpr int64_t kFewestRegisters = 32;
constexpr int64_t kMostRegisters = 255;
/// What ptxas needs beyond the values of the main passes. With fewer, it often spills.
constexpr int64_t kUncountedRegisters = 22;
constexpr int64_t kSharedPerSm = 228 << 10;

int64_t blocks_by_registers(const Team& team, int registers) {
  const int64_t warps =
      kSchedulers * (kRegistersPerLane / round_up(std::clamp<int64_t>(registers, kFewestRegisters, kMostRegisters), 8));
  return std::max<int64_t>(1, warps * kWarp / team.block_threads());
}

double bytes_per_tile(const Layout& layout, const Tile& tile) { return layout.bytes() / tiles_of(layout, tile); }

bool reads_whole_lines(const Layout& layout, const Tile& tile) {
  const int64_t span = std::llround(tile.src_stretch.span);
  const auto on_lines = [&](const AxisLayout& axis) {
    return std::abs(axis.src_stride) < span || axis.src_stride % kLine == 0;
  };
  return span % kLine == 0 && tile.row_start.grain() >= kVector && std::ranges::all_of(layout.axes, on_lines);
}

/// Warp instructions of the edge pass in a mean tile.
double edge_instructions(const BoxPlan& plan) {
  const double per_granule = 35 + 5 * plan.layout.rank();
  const Edges edges = edges_of(plan);
  return edges.tiles * static_cast<double>(ceil_div(edges.granules, kWarp)) * per_granule;
}

/// The same for the halo at the rows' ends.
double fringe_instructions(const BoxPlan& plan) {
  constexpr double kPerAddress = 35;
  double granules = 1.0 / std::min(plan.layout.granule, plan.load.store);
  double per_granule = 0;
  for (int k = 0; k < plan.layout.rank(); ++k) {
    const AxisLayout& axis = plan.layout.axes[k];
    granules *= static_cast<double>(plan.tile.held(k));
    if (!axis.padded || !plan.tile.in_row[k] || plan.tile.pulls_halo(k)) continue;
    const auto cells = static_cast<double>(plan.box->axes[k].halo_cells);
    per_granule =
        (mirrors_fringe(plan, k) ? kPerAddress + 2 * cells : kPerAddress * cells) / static_cast<double>(axis.extent);
  }
  return granules / kWarp * per_granule;
}

/// Of the 2 MiB pages that the destination's addresses are translated by.
double pages_written(const Layout& layout, const Tile& tile) {
  constexpr double kPage = 2 << 20;
  double pages = 1;
  for (int k = 0; k < layout.rank(); ++k) {
    const double apart = std::min(1.0, static_cast<double>(std::abs(layout.axes[k].dst_stride)) / kPage);
    pages *= std::max(1.0, static_cast<double>(tile.extent[k]) * apart);
  }
  return pages;
}

/// A block waits for memory and computes in turn, so an SM needs enough of them to fill the gaps.
double latency_of(const BoxPlan& plan, const Team& team, const Demand& demand) {
  const int64_t by_shared = std::max<int64_t>(1, kSharedPerSm / (plan.shared.bytes * team.stages + 1024));
  const auto blocks = static_cast<double>(std::min(blocks_by_registers(team, demand.registers), by_shared));
  const Edges edges = edges_of(plan);
  const int64_t edge_rounds = ceil_div(edges.granules, int64_t{team.consumer_threads()} * plan.store.edge_loads);
  const bool indexed = plan.box->transfer->src.index || plan.box->transfer->dst.index;
  const double round_trips = 0.43 + edges.tiles * static_cast<double>(edge_rounds) + (indexed ? 1 : 0);
  const double waiting = 2250 * round_trips / bytes_per_tile(plan.layout, plan.tile);
  const double computing = (0.1 * demand.instructions + 0.13 * demand.wavefronts) / team.consumer_warps;
  return (waiting + computing) / blocks;
}

Demand memory_demand(const Layout& layout, const Tile& tile) {
  const Stretch& row = tile.src_stretch;
  const Stretch& run = tile.dst_stretch;
  const double gaps = (row.span - row.moved) * (row.span > row.moved ? 0.16 : 0.5);
  const double row_waste = reads_whole_lines(layout, tile) ? 2 : 4.2;
  double read = 0.5 + (gaps + row_waste) / row.moved + 1.07 / std::sqrt(row.moved);
  for (int k = 0; k < layout.rank(); ++k)
    read /= layout.axes[k].src_stride == 0 ? static_cast<double>(tile.extent[k]) : 1;

  const bool ragged = tile.run_start.grain() < kSector;
  const double run_waste = 7.6 + (tile.lead > 0 ? 0 : tile.seams ? 12 : ragged ? 23 : 0);
  const double written = (run.span / 2 + run_waste) / run.moved + 0.005 * std::log2(pages_written(layout, tile));

  const double lead = static_cast<double>(tile.lead) / static_cast<double>(tile.extent[tile.cut]);
  // The wider the stretch of memory that the resident blocks work on, the more DRAM pages are open at once.
  const double doublings = std::log2(std::max(1.0, bytes_per_tile(layout, tile) / 4096));
  return {.memory = read + written + 0.068 * tile.order.refetched + 0.089 * lead + 0.03 * doublings};
}

}  // namespace

double least_time(const Layout& layout, const Tile& tile) {
  Demand demand = memory_demand(layout, tile);
  if (tile.seams) {
    const double edges = edge_instructions({.layout = layout, .tile = tile});
    // The main passes need at least a load and a `prmt` for each granule, and as much again for addresses.
    demand.instructions = 64.0 / layout.granule + edges * kBytesPerCount / bytes_per_tile(layout, tile);
  }
  return relative_time(demand);
}

Demand demand_of(const BoxPlan& plan, const Team& team, const Work& work) {
  const double counts = bytes_per_tile(plan.layout, plan.tile) / kBytesPerCount;
  const auto writes = static_cast<double>(steps_of(plan.load.sweep) * plan.load.chunk) / plan.load.store;
  const Probe loads = Probe::of_loads(plan);
  const Probe stores = Probe::of_stores(plan);
  // A line from the L1 cache takes the same path as a wavefront.
  const double lines = plan.tile.pulled_gather ? stores.index_lines(*plan.box->transfer->src.index) : 2;
  double reads = lines * static_cast<double>(work.table_reads);
  for (size_t k = 0; k < work.reads.size(); ++k) {
    if (work.reads[k] > 0) reads += static_cast<double>(work.reads[k]) * stores.wavefronts(plan.shared, 1 << k);
  }
  Demand demand = memory_demand(plan.layout, plan.tile);
  const Spread& along = plan.store.sweep.front();
  if (along.steps() > 1 && along.threads * plan.store.word < 4 * kSector) demand.memory += 0.046;
  if (plan.store.table) demand.memory += 0.062;
  demand.instructions =
      (static_cast<double>(work.load_instructions * team.dma_warps + work.store_instructions * team.consumer_warps) +
       edge_instructions(plan) + fringe_instructions(plan)) /
      counts;
  demand.wavefronts =
      (writes * loads.wavefronts(plan.shared, plan.load.store) * team.dma_warps + reads * team.consumer_warps) / counts;
  const auto accesses = [&](const Sweep& sweep) {
    return static_cast<double>(steps_of(sweep) * ceil_div(threads_of(sweep), kWarp)) / counts;
  };
  demand.load_lines = accesses(plan.load.sweep) * loads.units(plan.layout, Side::source, kLine);
  demand.store_lines = accesses(plan.store.sweep) * stores.units(plan.layout, Side::destination, kLine);
  demand.store_sectors = accesses(plan.store.sweep) * stores.units(plan.layout, Side::destination, kSector);
  demand.joins_narrow_pieces = plan.store.word > 4 && plan.store.piece < 4;
  demand.registers = static_cast<int>(
      std::max<int64_t>(kFewestRegisters + staged_words(plan.load), kUncountedRegisters + work.registers));
  demand.latency = latency_of(plan, team, demand);
  return demand;
}

int registers_of(const Variant& variant) {
  int registers = 1;
  for (const BoxPlan& box : variant.boxes) registers = std::max(registers, box.demand.registers);
  return registers;
}

int register_limit(const Team& team, const Variant& variant) {
  // For short store passes the estimate runs high, so they get a third block on an SM if they come near. Long ones
  // would spill.
  const auto is_short = [](const BoxPlan& box) { return steps_of(box.store.sweep) <= 16; };
  const int needed = registers_of(variant);
  const int hoped = needed - (std::ranges::all_of(variant.boxes, is_short) ? 16 : 0);
  const int64_t blocks =
      std::max(blocks_by_registers(team, needed), std::min<int64_t>(3, blocks_by_registers(team, hoped)));
  const int64_t warps = blocks * team.block_threads() / kWarp;
  return static_cast<int>(std::min(kMostRegisters, round_down(kRegistersPerLane / ceil_div(warps, kSchedulers), 8)));
}

double relative_time(const Demand& demand) {
  // Near the largest of the times, since the units work side by side.
  constexpr double kPower = 6;
  double sum = 0;
  for (const double time : {demand.memory, demand.instructions / 245, demand.wavefronts / 53, demand.latency,
                            demand.load_lines / 220 + demand.store_lines / 30, demand.store_sectors / 95}) {
    sum += std::pow(time, kPower);
  }
  const double unhidden = demand.instructions / 2170 + demand.load_lines / 310 + demand.latency / 14;
  // Beyond the budget, a GPU with faster memory would fall behind.
  const double over_budget = std::max(0.0, demand.instructions / 112 - demand.memory / 1.2);
  return std::pow(sum, 1 / kPower) + unhidden + over_budget / 5 + (demand.joins_narrow_pieces ? 0.015 : 0);
}

}  // namespace ptxdma::plan
