#include "feed/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "plan/engines.hpp"
#include "plan/sweeps.hpp"
#include "ptx/opcodes.hpp"
#include "ptxdma/errors.hpp"
#include "ptxdma/launch_limits.hpp"

namespace ptxdma::feed {
namespace {

constexpr int kStageAlignment = 128;
constexpr int kUsualBytesPerThread = 64;
constexpr int kMostBytesPerThread = 256;
/// Asynchronous copies take no registers, only instructions.
constexpr int kMostCopiedBytesPerThread = 1024;

[[noreturn]] void refuse(const Feed& feed, std::string_view key, const std::string& complaint) {
  throw InputError(fmt::format("{}.{}: {}", feed.path, key, complaint));
}

void absorb_memory_halo(FeedPlan& plan) {
  Transfer array = plan.feed->transfer;
  plan.shift.resize(array.shape.size());
  for (size_t k = 0; k < array.shape.size() && array.halo.boundary == Boundary::memory; ++k) {
    const auto [before, after] = array.halo.radius[k];
    plan.shift[k] = before;
    array.shape[k] = array.shape[k] + before + after;
    array.src.offset = array.src.offset - array.src.strides[k] * before;
  }
  if (array.halo.boundary == Boundary::memory) array.halo.boundary = Boundary::constant;
  plan.array = std::make_shared<const Transfer>(std::move(array));
}

bool is_dense(const View& view, int axis) {
  return view.strides[axis] == 1 && !(view.index && view.index->axis == axis);
}

bool has_dense_rows(const Feed& feed) { return is_dense(feed.view(), feed.rank() - 1); }

/// The innermost axis along which cells are neighbours in the array, or else the last.
int densest_axis(const Feed& feed) {
  for (int k = feed.rank() - 1; k >= 0; --k) {
    if (is_dense(feed.view(), k)) return k;
  }
  return feed.rank() - 1;
}

void lay_out_stage(FeedPlan& plan, ptx::Target target) {
  const Feed& feed = *plan.feed;
  const int element = feed.transfer.element_bytes;
  const int last = feed.rank() - 1;
  plan.held.resize(feed.rank());
  plan.lead = plan.pitch = plan.held;
  int64_t cells = 1;
  for (int k = last; k >= 0; --k) {
    const auto [before, after] = feed.surround(k);
    const int unit = k == last && before + after > 0 ? kVector / element : 1;
    plan.lead[k] = round_up(before, unit);
    plan.held[k] = round_up(plan.lead[k] + feed.tile[k] + after, unit);
    plan.pitch[k] = cells;
    cells *= k == last ? feed.pitch.value_or(round_up(plan.held[k], kVector / element)) : plan.held[k];
    if (cells * element > target.max_shared_bytes()) {
      refuse(feed, "tile",
             fmt::format("with its halo it needs more than the {} bytes of shared memory that a block has on sm_{}; "
                         "shrink it, or choose a newer --arch",
                         target.max_shared_bytes(), target.arch));
    }
  }
  if (feed.pitch && *feed.pitch < plan.held[last]) {
    refuse(feed, "pitch", fmt::format("{} is less than the {} cells of a row; raise it", *feed.pitch, plan.held[last]));
  }
  plan.stage_bytes = round_up(cells * element, kVector);
}

void choose_team(FeedPlan& plan, const FeedSpec& spec, ptx::Target target) {
  const Feed& feed = *plan.feed;
  const Schedule& schedule = feed.schedule;
  const int64_t bytes =
      std::reduce(plan.held.begin(), plan.held.end(), int64_t{feed.transfer.element_bytes}, std::multiplies());
  plan::Team& team = plan.team;
  if (feed.loads()) team.engine = schedule.engine.value_or(Engine::ldg);
  plan::require_engine(team.engine, target);
  team.specialized = schedule.specialized.value_or(true);
  team.consumer_warps = spec.compute_warps;
  const int64_t warps = ceil_div(bytes, kWarp * schedule.bytes_per_thread.value_or(kUsualBytesPerThread));
  team.dma_warps = !team.specialized ? spec.compute_warps
                                     : schedule.dma_warps.value_or(std::min<int64_t>(warps, kMaxBlockThreads / kWarp));
  const int most =
      schedule.bytes_per_thread.value_or(team.engine == Engine::ldg ? kMostBytesPerThread : kMostCopiedBytesPerThread);
  if (bytes > int64_t{most} * team.dma_threads()) {
    refuse(feed, "tile",
           fmt::format("its {} bytes are more than {} warps hold at {} bytes per thread; shrink it, or add warps",
                       bytes, team.dma_warps, most));
  }

  std::optional<int64_t> turns;
  if (const auto& loop = spec.loop) {
    const bool walks = loop->walked && std::ranges::contains(feed.axes, *loop->walked);
    turns = walks ? loop->axes[*loop->walked].chunk : 1;
    for (int k = 0; k < feed.rank() && turns; ++k) *turns += feed.stream(k).before + feed.stream(k).after;
  }
  // A load's registers are a second buffer already.
  team.stages = schedule.stages.value_or(1);
  if (turns) team.stages = static_cast<int>(std::min<int64_t>(team.stages, *turns));
  plan.refills = !turns || *turns > team.stages;
  if (feed.group_per_stage && !team.specialized) {
    refuse(feed, "group_per_stage", "true needs DMA warps; remove it, or make the schedule specialized");
  }
  plan.groups = !team.specialized ? 0 : feed.group_per_stage ? team.stages : 1;
  // A halo shifts the lanes off the sectors, and only L1 merges the requests of those that share one.
  const bool shifted = team.engine != Engine::ldg && plan.lead.back() > 0;
  team.load_cache = schedule.load_cache.value_or(shifted ? LoadCache::ca : LoadCache::standard);
  team.store_cache = schedule.store_cache.value_or(StoreCache::standard);
  if (team.load_cache == LoadCache::l2_256 && target.arch < 80) {
    refuse(feed, "schedule.load_cache", R"("l2_256" needs sm_80 or newer; use "l2_128" or a newer --arch)");
  }
}

/// Each DMA warp has a word in the stage that says whether it met a bad index.
int flag_bytes(const FeedPlan& plan) {
  return plan::Box{.transfer = plan.array.get()}.skips_rows() ? 4 * plan.team.dma_warps : 0;
}

/// Axis 0 is the bytes of one access, and the array's axes follow from the innermost.
plan::Box box_of(const FeedPlan& plan, int width) {
  const Transfer& array = *plan.array;
  const bool loads = plan.feed->loads();
  const View& view = loads ? array.src : array.dst;
  const int element = array.element_bytes;
  plan::Box box{.transfer = &array, .axes = {{.extent = width, .src_stride = 1, .dst_stride = 1}}};
  (loads ? box.src_offset : box.dst_offset) = view.offset * element;
  for (int k = plan.feed->rank() - 1; k >= 0; --k) {
    const Halo::Radius radius = array.halo.radius[k];
    plan::Axis& axis = box.axes.emplace_back(plan::Axis{.extent = array.shape[k],
                                                        .padded = loads,
                                                        .interior = array.shape[k],
                                                        .halo_cells = plan.held[k] + radius.before + radius.after});
    (loads ? axis.src_stride : axis.dst_stride) = view.strides[k] * element;
    (loads ? axis.src_indexed : axis.dst_indexed) = view.index && view.index->axis == k;
  }
  // Cells that fold come in another order, so wide accesses serve only tiles that are clear of the rows' ends.
  if (width > element && array.halo.boundary != Boundary::constant) box.axes[1].padded = false;
  return box;
}

/// Each access is a row of its own, and so lies wholly inside the array or wholly outside: nothing overhangs the tile,
/// and no second pass mends it.
plan::BoxPlan version_of(const FeedPlan& plan, int width) {
  const int element = plan.array->element_bytes;
  plan::BoxPlan version{.box = std::make_shared<const plan::Box>(box_of(plan, width))};
  plan::Layout& layout = version.layout;
  plan::Tile& tile = version.tile;
  layout = {.element = element, .axes = {{width, 1, 1}}, .source_order = {0}, .granule = width};
  tile = {.extent = {width}, .in_row = {true}, .row_bytes = width, .run_bytes = width};
  version.shared = {.pitch = {1}, .flags = plan.stage_bytes};
  for (int k = plan.feed->rank() - 1; k >= 0; --k) {
    const int cells = layout.rank() == 1 ? width / element : 1;
    const int64_t pitch = plan.pitch[k] * cells * element;
    layout.source_order.push_back(layout.rank());
    layout.axes.push_back({plan.held[k] / cells, pitch, pitch});
    tile.extent.push_back(plan.held[k] / cells);
    tile.in_row.push_back(false);
    version.shared.pitch.push_back(pitch);
  }

  // Lanes are dealt out as for whole stretches of the array, so that their accesses coalesce.
  const int dense = densest_axis(*plan.feed);
  const int along = plan.feed->rank() - dense;
  plan::Tile rows = tile;
  rows.in_row[along] = true;
  rows.row_bytes = plan.held[dense] * element;
  plan::Sweep sweep = plan::load_choices(layout, rows, width, plan.team.dma_threads()).front().sweep;
  sweep.front().axis = along;
  sweep.insert(sweep.begin(), plan::Spread{});
  version.load = {.chunk = width, .store = width, .sweep = sweep};
  if (plan.team.engine != Engine::ldg && width >= 4) version.load.engine = Engine::cp_async;
  version.load.awaits = false;
  version.store = {.word = width, .piece = width, .window = width, .sweep = sweep};
  tile.row_start = tile.run_start = {width, 0};
  return version;
}

/// Whole rows, for tiles that are clear of the array's row ends.
plan::BoxPlan bulk_version_of(const FeedPlan& plan) {
  plan::BoxPlan version = version_of(plan, kVector);
  plan::Box box = *version.box;
  box.axes[1].padded = false;
  version.box = std::make_shared<const plan::Box>(std::move(box));
  version.tile.in_row[1] = true;
  version.tile.row_bytes = version.tile.extent[1] * kVector;
  version.load = *plan::async_load(version.layout, version.tile, Engine::bulk, kVector, plan.team.dma_threads());
  version.load.awaits = false;
  version.shared.mbarriers = plan.stage_bytes + round_up(flag_bytes(plan), 8);
  return version;
}

void choose_versions(FeedPlan& plan) {
  const Feed& feed = *plan.feed;
  const int element = feed.transfer.element_bytes;
  const int grain = grain_of(std::gcd(plan.held.back(), feed.pitch.value_or(0)) * element, kVector);
  const Engine engine = plan.team.engine;
  const int needed = engine == Engine::bulk ? kVector : engine == Engine::cp_async ? 4 : 1;
  if ((has_dense_rows(feed) ? grain : std::min(element, kVector / 2)) < needed) {
    refuse(
        feed, "schedule.engine",
        fmt::format(R"("{}" needs tile rows that are contiguous multiples of {} bytes; change the tile, or use "ldg")",
                    plan::name_of(engine), needed));
  }
  if (engine == Engine::bulk) plan.versions.push_back(bulk_version_of(plan));
  if (has_dense_rows(feed) && grain > element) plan.versions.push_back(version_of(plan, grain));
  if (has_dense_rows(feed) && grain > 4 && element < 4) plan.versions.push_back(version_of(plan, 4));
  plan.versions.push_back(version_of(plan, element));
  for (const plan::BoxPlan& version : plan.versions) {
    if (!feed.loads() || !loads_early(version)) continue;
    plan.words = std::max(plan.words, static_cast<int>(plan::steps_of(version.load.sweep)) * version.load.chunk / 4);
  }
}

FeedPlan plan_feed(const Feed& feed, const FeedSpec& spec, ptx::Target target) {
  FeedPlan plan{.feed = &feed};
  absorb_memory_halo(plan);
  lay_out_stage(plan, target);
  choose_team(plan, spec, target);
  choose_versions(plan);
  const int mbarrier_bytes = plan.team.engine == Engine::bulk ? 8 * plan.team.dma_threads() : 0;
  plan.stage_bytes = round_up(plan.stage_bytes + flag_bytes(plan) + mbarrier_bytes, kStageAlignment);
  plan.coherent = std::ranges::find(spec.signature.buffers, feed.view().buffer, &BufferParam::name)->written;
  return plan;
}

void check_block(const Plan& plan, const FeedSpec& spec, ptx::Target target) {
  const auto limit = [](int64_t needed, int64_t most, std::string_view what, std::string_view remedy) {
    if (needed <= most) return;
    throw InputError(fmt::format("transfers: a block would need {} {}, and has {}; {}", needed, what, most, remedy));
  };
  const int status_bytes = spec.signature.index_sites.empty() ? 0 : kStatusRecords - 1;
  limit(plan.shared_bytes + status_bytes, target.max_shared_bytes(),
        fmt::format("bytes of shared memory on sm_{}", target.arch),
        "lower stages, shrink the tiles, or choose a newer --arch");
  limit(plan.threads, kMaxBlockThreads, "threads", "lower dma_warps or compute_warps, or raise bytes_per_thread");
  limit(plan.barriers, ptx::kBarrierIds - 1, "named barriers", "lower stages, or make a feed unspecialized");
}

}  // namespace

int64_t FeedPlan::origin_cell() const {
  return std::inner_product(lead.begin(), lead.end(), pitch.begin(), int64_t{0});
}

bool loads_early(const plan::BoxPlan& version) { return version.load.engine == Engine::ldg && version.load.chunk >= 4; }

Plan make_plan(const FeedSpec& spec, ptx::Target target) {
  // The first barrier is the compute warps' own.
  Plan plan{.threads = spec.compute_warps * kWarp, .barriers = 1};
  for (const Feed& feed : spec.feeds) {
    FeedPlan& part = plan.feeds.emplace_back(plan_feed(feed, spec, target));
    part.first_thread = part.groups > 0 ? plan.threads : 0;
    part.first_barrier = part.groups > 0 ? plan.barriers : 0;
    part.shared_offset = plan.shared_bytes;
    plan.threads += part.groups * part.team.dma_threads();
    if (part.groups > 0) plan.barriers += part.team.stages * (part.refills ? 2 : 1);
    plan.shared_bytes += part.stage_bytes * part.team.stages;
  }
  check_block(plan, spec, target);
  return plan;
}

}  // namespace ptxdma::feed
