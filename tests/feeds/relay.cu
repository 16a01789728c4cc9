// Copies each tile of one feed to or from a feed::TileDump, through the loop or through the verbs.
#include "relay.cuh"

using namespace relay_feeds;
using Origin = device::Origin<2>;

enum Slow { kNobody, kComputeWarps, kDmaWarps };

/// Only the first warp of a role waits, so that the others run as far ahead as the barriers let them.
__device__ void dawdle(const Arguments& arguments, Slow who, unsigned thread) {
  if (arguments.slow_size == who && thread < 32) __nanosleep(20000);
}

/// The generated feed, with movers that can be slow.
struct Feed : t_feed {
  __device__ static void finish(const Arguments& arguments, const long long* origin, unsigned thread, unsigned stage,
                                const unsigned* data) {
    dawdle(arguments, kDmaWarps, thread);
    t_feed::finish(arguments, origin, thread, stage, data);
  }
};

struct FeedSpace : Space {
  struct Step {
    device::PlacedTile<Feed> tile;
    int number;
    bool last;
  };
};

__device__ void copy_tile(const Arguments& arguments, const device::Tile<Feed>& tile, const Origin& origin) {
  constexpr int height = Feed::halo_before(0) + Feed::extent(0) + Feed::halo_after(0);
  constexpr int width = Feed::halo_before(1) + Feed::extent(1) + Feed::halo_after(1);
  const long long number =
      (origin[0] + Feed::steps_before) / Feed::extent(0) * Loop::tiles(arguments, 1) + origin[1] / Feed::extent(1);
  unsigned* dump = reinterpret_cast<unsigned*>(arguments.dump_ptr) + number * height * width;
  dawdle(arguments, kComputeWarps, threadIdx.x);
  for (int k = threadIdx.x; k < height * width; k += Feed::compute_threads) {
    unsigned& cell = tile(k / width - Feed::halo_before(0), k % width - Feed::halo_before(1));
    (Feed::loads ? dump[k] : cell) = Feed::loads ? cell : dump[k];
  }
}

__device__ void with_verbs(const Arguments& arguments) {
  const long long across = Loop::tiles(arguments, 1);
  const long long down = Loop::tiles(arguments, 0);
  const int tiles = down == 0 ? 0 : (down + Loop::extra_steps) * across;
  const int turns = (tiles - static_cast<int>(blockIdx.x) + static_cast<int>(gridDim.x) - 1) / gridDim.x;
  const auto origin = [&](int turn) {
    const int number = blockIdx.x + turn * gridDim.x;
    return Origin{number / across * Feed::extent(0) - Feed::steps_before, number % across * Feed::extent(1)};
  };
  constexpr int stages = Feed::stages;
  device::Dma<Feed, Feed::specialized ? Feed::compute_threads : 0, 1> dma(arguments);

  if (!Feed::specialized) {
    for (int turn = 0; turn < turns; ++turn) {
      if (Feed::loads) dma.execute_dma(origin(turn), turn % stages);
      copy_tile(arguments, dma.tile(turn % stages), origin(turn));
      if (!Feed::loads) dma.execute_dma(origin(turn), turn % stages);
    }
  } else if (dma.owns_this_thread()) {
    for (int turn = dma.group(); turn < turns; turn += Feed::groups) {
      dma.start_xfer_async(origin(turn));
      dma.wait_xfer_finish(turn % stages);
    }
  } else if (Feed::loads) {
    for (int turn = 0; turn < min(turns, stages); ++turn) dma.start_async_dma(turn);
    for (int turn = 0; turn < turns; ++turn) {
      dma.wait_for_dma_finish(turn % stages);
      copy_tile(arguments, dma.tile(turn % stages), origin(turn));
      if (turn + stages < turns) dma.start_async_dma(turn % stages);
    }
  } else {
    for (int turn = 0; turn < turns + stages; ++turn) {
      if (turn >= stages) dma.wait_for_dma_finish(turn % stages);
      if (turn >= turns) continue;
      copy_tile(arguments, dma.tile(turn % stages), origin(turn));
      dma.start_async_dma(turn % stages);
    }
  }
}

__device__ void relay_block(const Arguments& arguments) {
  if (arguments.verbs_size != 0) return with_verbs(arguments);
  device::Loop<FeedSpace, 1, Feed>::run(arguments,
                                        [&](const auto& step) { copy_tile(arguments, step.tile, step.tile.origin); });
}
