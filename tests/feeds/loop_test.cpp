// The header's loop itself, around feeds whose tiles are just their own origins.

#include <doctest/doctest.h>

#include <climits>
#include <map>

#include "feeds/host_block.hpp"
// After the stand-ins that it needs.
#include "feed/device.cuh"

namespace ptxdma::device {

unsigned char dynamic_shared[4096];

namespace {

constexpr int kWarps = 2;
constexpr int kChunk = 7;
constexpr int kColumns = 2;

struct Arguments {
  int rows;
  /// How often each part of each tile was stored, by tag.
  std::map<int, int>* stored;
};

void require(bool holds, const char* failure) {
  if (!holds) throw std::runtime_error(failure);
}

int tag_of(const long long* origin) { return static_cast<int>(origin[0] * kColumns + origin[1]); }

int* tile_at(unsigned stage) {
  return reinterpret_cast<int*>(dynamic_shared + (stage - __cvta_generic_to_shared(dynamic_shared)));
}

/// A tile has a word for each warp of the role that writes it. `Slot` keeps the feeds of a loop apart.
template <int Slot, bool Loads, int Groups, int Stages, int Before = 0, int After = 0>
struct Feed {
  using Arguments = device::Arguments;
  using Element = int;
  static constexpr bool loads = Loads, specialized = Groups > 0, walks = true, refills = true, asynchronous = false;
  static constexpr int rank = 2, stages = Stages, stage_bytes = 16, origin_cell = 0, groups = Groups, words = 1;
  static constexpr int compute_threads = 32 * kWarps, dma_threads = 32 * kWarps;
  static constexpr int steps_before = Before, steps_after = After, loop_offset = 128 * Slot;
  static constexpr int loop_thread = specialized ? compute_threads + 2 * dma_threads * Slot : 0;
  static constexpr int loop_barrier = device::nth<1, 7, 11>(Slot);
  static constexpr int extent(int) { return 1; }
  static constexpr int pitch(int) { return 1; }
  static constexpr int loop_axis(int axis) { return axis; }

  static void start(const Arguments&, const long long* origin, unsigned, unsigned* data) { *data = tag_of(origin); }
  static void finish(const Arguments& arguments, const long long* origin, unsigned thread, unsigned stage,
                     const unsigned* data) {
    int* tile = tile_at(stage);
    if (Loads) {
      tile[thread / 32] = static_cast<int>(*data);
    } else {
      require(std::count(tile, tile + kWarps, tag_of(origin)) == kWarps, "a stale tile is stored");
      ++(*arguments.stored)[tag_of(origin)];
    }
  }
  static void await(const Arguments&, const long long*, unsigned, unsigned) {}
};

/// Loads by copies, which spoil their words at once and fill them as late as they may.
template <class Load>
struct Copied : Load {
  static constexpr bool asynchronous = true;
  static void finish(const Arguments&, const long long* origin, unsigned thread, unsigned stage, const unsigned*) {
    int* word = tile_at(stage) + thread / 32;
    *word = INT_MIN;
    copy_groups.back().emplace_back([word, tag = tag_of(origin)] { *word = tag; });
  }
};

/// Has a stage for each of a block's tiles.
template <class Walking>
struct Roomy : Walking {
  static constexpr bool refills = false;
};

/// Stays at the block's first row, as a feed without the walked axis does.
template <class Walking>
struct Still : Walking {
  static constexpr bool walks = false, refills = false;
  static constexpr int loop_axis(int axis) { return axis == 0 ? 2 : 1; }
};

template <class Planes, class Plain, class Result>
struct Space {
  using Arguments = device::Arguments;
  struct Step {
    PlacedTile<Planes> planes;
    PlacedTile<Plain> plain;
    PlacedTile<Result> result;
    int number;
    bool last;
  };
  static constexpr int threads = 32 * kWarps * 7, compute_threads = 32 * kWarps, shared_bytes = 384, barriers = 15;
  static constexpr int rank = 3, walked = 0, extra_steps = Planes::steps_before + Planes::steps_after;
  static constexpr int chunk(int axis) { return nth<kChunk, 1, 0>(axis); }
  static long long tiles(const Arguments& arguments, int axis) {
    return axis == 0 ? arguments.rows : nth<0, kColumns, 1>(axis);
  }
};

template <class Planes, class Plain, class Result>
struct Kernel {
  using Loop = device::Loop<Space<Planes, Plain, Result>, 1, Planes, Plain, Result>;

  static void run(const Arguments& arguments) {
    const int first_row = static_cast<int>(blockIdx.x) / kColumns * kChunk;
    const auto holds = [](const auto& tile, int row) {
      return std::count(tile.cells, tile.cells + kWarps, row * kColumns + static_cast<int>(blockIdx.x) % kColumns) ==
             kWarps;
    };
    Loop::run(arguments, [&](const auto& step) {
      const int row = first_row + step.number;
      require(holds(step.planes, row + Planes::steps_after), "the wrong plane");
      if (step.number < 0) return;
      require(holds(step.plain, Plain::walks ? row : 0), "the wrong tile");
      require(step.last == (row + 1 == std::min(first_row + kChunk, arguments.rows)), "the wrong last step");
      step.result(0, threadIdx.x / 32) = tag_of(step.result.origin.at);
    });
  }

  static std::string launch(const Arguments& arguments, bool last_first, unsigned threads = Loop::threads,
                            unsigned shared_bytes = Loop::shared_bytes, unsigned missing_blocks = 0) {
    blockDim.x = threads;
    gridDim.x = Loop::blocks(arguments) - missing_blocks;
    host_block.shared_bytes = shared_bytes;
    std::string failures;
    for (blockIdx.x = 0; blockIdx.x < gridDim.x && failures.empty(); ++blockIdx.x) {
      std::ranges::fill(dynamic_shared, 0x55);
      failures = host_block.run(last_first, [&] { run(arguments); });
    }
    return failures;
  }
};

template <int Groups, int Stages>
using Planes = Feed<0, true, Groups, Stages, 1, 2>;
template <int Groups, int Stages>
using Plain = Feed<1, true, Groups, Stages>;
template <int Groups, int Stages>
using Result = Feed<2, false, Groups, Stages>;
template <int Groups, int Stages>
using Alike = Kernel<Planes<Groups, Stages>, Plain<Groups, Stages>, Result<Groups, Stages>>;

using OwnLoads = Kernel<Planes<0, 1>, Plain<0, 2>, Result<1, 2>>;
using OwnRings = Kernel<Planes<0, 2>, Still<Plain<0, 1>>, Result<2, 2>>;
using OwnStore = Kernel<Planes<1, 2>, Still<Plain<1, 1>>, Result<0, 1>>;
using OwnStoreRing = Kernel<Planes<2, 2>, Plain<1, 1>, Result<0, 2>>;
using LateLoad = Kernel<Planes<1, 1>, Plain<0, 1>, Result<0, 1>>;
using OneBarrier = Kernel<Planes<0, 2>, Plain<0, 2>, Result<0, 2>>;
using CopyRings = Kernel<Copied<Planes<1, 3>>, Copied<Plain<1, 2>>, Result<0, 1>>;
using CopyGroups = Kernel<Copied<Planes<2, 2>>, Copied<Plain<1, 1>>, Result<1, 1>>;
using OwnCopies = Kernel<Copied<Planes<0, 1>>, Copied<Plain<0, 2>>, Result<1, 1>>;
using OwnCopyRings = Kernel<Copied<Planes<0, 4>>, Copied<Plain<0, 3>>, Result<0, 2>>;
using OwnCopiesAndLoads = Kernel<Copied<Planes<0, 2>>, Plain<0, 1>, Result<0, 2>>;
using CopiesAtOnce = Kernel<Planes<1, 1>, Copied<Roomy<Plain<0, kChunk>>>, Result<1, 1>>;
using CopiedOnce = Kernel<Copied<Planes<0, 3>>, Copied<Still<Plain<0, 1>>>, Result<0, 1>>;
using Single = Alike<1, 1>;
using Double = Alike<2, 2>;
using ManualDouble = Alike<1, 2>;
using Unspecialized = Alike<0, 1>;

TEST_CASE_TEMPLATE("the loop's barriers balance and order every stage", K, Single, Double, ManualDouble, Unspecialized,
                   OwnLoads, OwnRings, OwnStore, OwnStoreRing, LateLoad, OneBarrier, CopyRings, CopyGroups, OwnCopies,
                   OwnCopyRings, OwnCopiesAndLoads, CopiesAtOnce, CopiedOnce) {
  for (const int rows : {0, 1, 2, 3, 10}) {
    for (const bool last_first : {false, true}) {
      CAPTURE(rows);
      CAPTURE(last_first);
      std::map<int, int> stored;
      std::map<int, int> expected;
      for (int tag = 0; tag < rows * kColumns; ++tag) expected[tag] = kWarps;
      CHECK(K::launch({rows, &stored}, last_first) == "");  // NOLINT(readability-container-size-empty): prints it
      CHECK(stored == expected);
    }
  }
}

TEST_CASE("a launch that is too small traps before any barrier") {
  std::map<int, int> stored;
  using Loop = Single::Loop;
  CHECK(Single::launch({3, &stored}, false, Loop::threads - 32) == "trap");
  CHECK(Single::launch({3, &stored}, false, Loop::threads, Loop::shared_bytes - 1) == "trap");
  CHECK(Single::launch({3, &stored}, false, Loop::threads, Loop::shared_bytes, 1) == "trap");
  CHECK(stored.empty());
}

}  // namespace
}  // namespace ptxdma::device
