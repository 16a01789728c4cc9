#include "plan/teams.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ptxdma/errors.hpp"

namespace ptxdma::plan {
namespace {

constexpr double kBusyInstructions = 40;
constexpr int kSmallestTile = 4096;
/// Two for each SM of a large GPU.
constexpr double kFewestBlocks = 264;

Team team_for(const Schedule& schedule, int tile_bytes) {
  Team team{.engine = schedule.engine.value_or(Engine::ldg)};
  team.specialized = schedule.specialized.value_or(schedule.consumer_warps.has_value());
  const int warps = !team.specialized && tile_bytes > 2 * kSmallestTile ? 8 : 4;
  team.dma_warps = schedule.dma_warps.value_or(std::min(warps, kWarp - schedule.consumer_warps.value_or(0)));
  team.consumer_warps =
      team.specialized ? schedule.consumer_warps.value_or(std::min(warps, kWarp - team.dma_warps)) : team.dma_warps;
  team.bytes_per_thread = schedule.bytes_per_thread.value_or(
      std::clamp<int64_t>(round_down(tile_bytes / team.dma_threads(), kVector), kVector, team.specialized ? 256 : 128));
  team.tiles_per_block = schedule.tiles_per_block.value_or(schedule.stages.value_or(1) > 1 ? 8 : 1);
  team.stages = std::min(team.tiles_per_block, schedule.stages.value_or(2));
  team.load_cache = schedule.load_cache.value_or(LoadCache::standard);
  team.store_cache = schedule.store_cache.value_or(StoreCache::standard);
  return team;
}

}  // namespace

bool specializes_for_free(const Team& team, const BoxPlan& plan) {
  const bool waits_for_indices = plan.box->transfer->src.index.has_value();
  return !waits_for_indices && team.tile_bytes() < kLargestTile &&
         plan.demand.instructions < 8 + static_cast<double>(team.tile_bytes()) / 512;
}

Team specialized_twin(const Team& team, const BoxPlan& plan) {
  Team twin = team;
  twin.specialized = true;
  if (team.tile_bytes() == kLargestTile && plan.demand.instructions > kBusyInstructions) {
    twin.dma_warps = 4;
    twin.tiles_per_block = 2;
  } else {
    twin.dma_warps = std::max<int>(2, static_cast<int>(team.tile_bytes() / kWarp / 128));
  }
  // A gather's blocks wait twice for memory, so an SM needs more of them.
  const bool waits_long = plan.box->transfer->src.index && team.tile_bytes() == kSmallestTile;
  twin.consumer_warps = waits_long ? 1 : std::min(twin.dma_warps, 4);
  twin.bytes_per_thread = static_cast<int>(team.tile_bytes() / twin.tiles_per_block / twin.dma_threads());
  return twin;
}

std::optional<Reshaping> reshaping(const Team& team, const BoxPlan& plan) {
  if (plan.layout.bytes() < kFewestBlocks * kLargestTile) return std::nullopt;
  const auto shaped = [&](int warps, int bytes_per_thread) {
    Team other = team;
    other.dma_warps = other.consumer_warps = warps;
    other.bytes_per_thread = bytes_per_thread;
    return other;
  };
  const bool smallest = team.tile_bytes() == kSmallestTile;
  // Each thread works out its addresses once, so busy tiles want few threads.
  if (plan.demand.instructions > 60) return Reshaping{shaped(2, 64), !smallest};

  const double row = plan.tile.src_stretch.span;
  const double run = plan.tile.dst_stretch.span;
  if (plan.box->transfer->src.index) {
    // A block waits for its slowest row.
    if (smallest && !plan.tile.pulled_gather && row >= 2 * kSector) return Reshaping{shaped(2, 32)};
  } else if (std::max(row, run) <= 256 && team.tile_bytes() < 4 * kSmallestTile && plan.demand.instructions < 32) {
    // Longer stretches suit DRAM, and light work leaves room for many threads.
    return Reshaping{shaped(16, 32)};
  }
  return std::nullopt;
}

int64_t stage_limit(const Team& team, ptx::Target target) {
  return (target.max_shared_bytes() - kStatusRecords) / team.stages;
}

std::vector<Team> team_choices(const Schedule& schedule, double bytes, ptx::Target target) {
  std::vector<Team> teams{team_for(schedule, kSmallestTile)};
  if (const Team& least = teams.front(); least.tile_bytes() > stage_limit(least, target)) {
    throw InputError(fmt::format(
        "$.schedule: {} stages of {} warps with {} bytes per thread need {} bytes of shared memory, and a block on "
        "sm_{} has {}; lower stages, dma_warps or bytes_per_thread, or choose a newer --arch",
        least.stages, least.dma_warps, least.bytes_per_thread, least.tile_bytes() * least.stages, target.arch,
        target.max_shared_bytes() - kStatusRecords));
  }
  for (int tile_bytes = 2 * kSmallestTile; tile_bytes <= kLargestTile && bytes >= kFewestBlocks * tile_bytes;
       tile_bytes *= 2) {
    const Team team = team_for(schedule, tile_bytes);
    if (team.tile_bytes() > teams.back().tile_bytes() && team.tile_bytes() <= stage_limit(team, target))
      teams.push_back(team);
  }
  return teams;
}

}  // namespace ptxdma::plan
