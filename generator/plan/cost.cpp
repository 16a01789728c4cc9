#include "plan/cost.hpp"

#include <cmath>

#include "plan/shared_layout.hpp"

namespace ptxdma::plan {
namespace {

// The weights in this file were fitted to the times of about 2,000 plans for 55 layouts on an H200.

constexpr double kBytesPerCount = 512;
constexpr int64_t kBlocksPerSm = 32;
constexpr int64_t kRegistersPerSm = 65536;
constexpr int64_t kSharedPerSm = 228 << 10;

double bytes_per_tile(const Layout& layout, const Tile& tile) { return layout.bytes() / tiles_of(layout, tile); }

double runs_of(const Tile& tile) {
  double runs = 1;
  for (size_t k = tile.cut + 1; k < tile.extent.size(); ++k) runs *= static_cast<double>(tile.extent[k]);
  return runs;
}

/// From two aligned cache lines on, a stretch of the source costs no more for being short.
bool reads_whole_lines(const Layout& layout, const Tile& tile) {
  constexpr int kLine = 4 * kSector;
  const auto on_lines = [&](const AxisLayout& axis) {
    return std::abs(axis.src_stride) < tile.stretch_bytes || axis.src_stride % kLine == 0;
  };
  return tile.stretch_bytes >= 2 * kLine && tile.stretch_bytes % kLine == 0 && tile.row_start.grain() >= kVector &&
         std::ranges::all_of(layout.axes, on_lines);
}

/// Warp instructions of the edge pass in a mean tile.
double edge_instructions(const BoxPlan& plan) {
  const double per_granule = 35 + 5 * plan.layout.rank();
  const Edges edges = edges_of(plan);
  if (!edges.heads && !edges.tails) return 0;
  const Tile& tile = plan.tile;
  const auto tiles_on_cut =
      static_cast<double>(ceil_div(plan.layout.axes[tile.cut].extent + tile.lead, tile.extent[tile.cut]));
  const double sides = edges.heads && edges.tails ? 2 : 1;
  const double share = edges.tails_in_every_tile ? 1 : std::min(1.0, sides / tiles_on_cut);
  return share * std::ceil(runs_of(tile) * sides * plan.store_unit() / plan.layout.granule / kWarp) * per_granule;
}

/// The same for the halo at the rows' ends.
double fringe_instructions(const BoxPlan& plan) {
  constexpr double kPerGranule = 35;
  double granules = 1.0 / std::min(plan.layout.granule, plan.load.store);
  bool has_fringe = false;
  for (int k = 0; k < plan.layout.rank(); ++k) {
    const AxisLayout& axis = plan.layout.axes[k];
    const bool fringed = axis.padded && plan.tile.in_row[k];
    const auto held = static_cast<double>(plan.tile.held(k));
    granules *=
        fringed ? static_cast<double>(plan.box->axes[k].halo_cells) * held / static_cast<double>(axis.extent) : held;
    has_fringe = has_fringe || fringed;
  }
  return has_fringe ? granules / kWarp * kPerGranule : 0;
}

Demand memory_demand(const Layout& layout, const Tile& tile) {
  const auto mean = [&](int k, int64_t bytes) {
    const int64_t extent = layout.axes[k].extent;
    return static_cast<double>(bytes) * extent / round_up(extent, tile.extent[k]);
  };
  const double row = mean(tile.stretch_axis, tile.stretch_bytes);
  const double run = mean(tile.cut, tile.run_bytes);
  const double row_waste = reads_whole_lines(layout, tile) ? 0 : tile.row_start.grain() < kVector ? 9.5 : 7.5;
  const double run_waste = tile.seams && tile.lead == 0 ? 12 : 3;
  const double lead = static_cast<double>(tile.lead) / static_cast<double>(tile.extent[tile.cut]);
  // The wider the stretch of memory that the resident blocks work on, the more DRAM pages are open at once.
  const double doublings = std::log2(std::max(1.0, bytes_per_tile(layout, tile) / 4096));
  return {.memory = 1 + row_waste / row + run_waste / run + 0.08 * lead + 0.014 * doublings};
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
  double reads = 2.0 * static_cast<double>(work.table_reads);
  for (size_t k = 0; k < work.reads.size(); ++k) {
    if (work.reads[k] > 0) reads += static_cast<double>(work.reads[k]) * wavefronts_per_read(plan, 1 << k);
  }
  Demand demand = memory_demand(plan.layout, plan.tile);
  const Spread& along = plan.store.sweep.front();
  if (along.steps() > 1 && along.threads * plan.store.word < 4 * kSector) demand.memory += 0.02;
  if (plan.store.table) demand.memory += 0.07;
  demand.instructions =
      (static_cast<double>(work.load_instructions * team.dma_warps + work.store_instructions * team.consumer_warps) +
       edge_instructions(plan) + fringe_instructions(plan)) /
      counts;
  demand.wavefronts = (writes * wavefronts_per_write(plan) * team.dma_warps + reads * team.consumer_warps) / counts;
  const int64_t staged_words =
      plan.load.engine == Engine::ldg ? steps_of(plan.load.sweep) * ceil_div(plan.load.chunk, 4) : 0;
  const int64_t registers = std::max<int64_t>(32, round_up(24 + staged_words * 5 / 4, 8));
  const int64_t blocks = std::min({kBlocksPerSm, kRegistersPerSm / (registers * team.block_threads()),
                                   kSharedPerSm / (plan.shared.bytes * team.stages + 1024)});
  demand.resident_bytes = static_cast<double>(std::max<int64_t>(blocks, 1)) * counts * kBytesPerCount;
  return demand;
}

double relative_time(const Demand& demand) {
  const auto fourth = [](double x) { return x * x * x * x; };
  // The longer a block computes, the more tiles must be resident to keep enough loads in flight.
  const double starved = (7300 + 30 * demand.instructions + 380 * demand.wavefronts) / demand.resident_bytes;
  const double busy = fourth(demand.instructions / 190) + fourth(demand.wavefronts / 80) + fourth(starved);
  // Beyond the budget, a GPU with faster memory would fall behind. The last term breaks ties.
  const double over_budget = std::max(0.0, demand.instructions / 112 - 1) + std::max(0.0, demand.wavefronts / 45 - 1);
  return std::sqrt(std::sqrt(fourth(demand.memory) + busy)) + 0.5 * over_budget +
         (demand.instructions + demand.wavefronts) / 20000;
}

}  // namespace ptxdma::plan
