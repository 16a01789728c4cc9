#pragma once

#include <memory>
#include <vector>

#include "plan/plan.hpp"
#include "ptx/printer.hpp"
#include "spec/feed_spec.hpp"

namespace ptxdma::feed {

/// Every decision about one feed.
struct FeedPlan {
  const Feed* feed = nullptr;
  /// The feed's transfer, with a `memory` halo made part of the array.
  std::shared_ptr<const Transfer> array;
  /// Per axis: how far that moved the array's first cell.
  std::vector<int64_t> shift;
  /// Per axis: the cells that a stage holds, those of them before the tile's origin, and the elements between cells.
  /// Rows grow to whole vectors at both ends, so that the origin is aligned.
  std::vector<int64_t> held;
  std::vector<int64_t> lead;
  std::vector<int64_t> pitch;
  int64_t stage_bytes = 0;

  plan::Team team;
  /// Of DMA warps: 0 when the compute warps do the work, 1, or one per stage.
  int groups = 1;
  /// A block may use a stage twice.
  bool refills = true;
  /// The kernel also writes the buffer, so loads go without `.nc`.
  bool coherent = false;
  /// By falling width of access. A tile takes the first that its alignment allows; the last serves any.
  std::vector<plan::BoxPlan> versions;
  /// The registers in which a thread's loads wait between the two phases.
  int words = 0;

  /// Its place in the loop's block. Barriers count from the loop's own.
  int first_thread = 0;
  int first_barrier = 0;
  int64_t shared_offset = 0;

  /// Of the tile's origin, in elements from the start of a stage.
  int64_t origin_cell() const;
};

struct Plan {
  std::vector<FeedPlan> feeds;
  /// What the loop needs of a block.
  int threads = 0;
  int barriers = 0;
  int64_t shared_bytes = 0;
};

/// The plan points into `spec`. Throws InputError for a schedule that the target cannot run.
Plan make_plan(const FeedSpec& spec, ptx::Target target);

/// Whether a version loads in the first phase. Accesses below a word would take a register each, so they wait,
/// as do the engines that write shared memory themselves.
bool loads_early(const plan::BoxPlan& version);

}  // namespace ptxdma::feed
