// The part that all feed headers share: tiles, CudaDMA's verbs, and the balanced loop. It needs C++17 and no include.
#ifndef PTXDMA_DEVICE_CUH
#define PTXDMA_DEVICE_CUH

#ifndef PTXDMA_ENTRY
// In a module that `ptxdma gen` compiles, the runtime points this at a record. Here a bad index traps.
[[maybe_unused]] static __device__ unsigned long long ptxdma_status;
#endif

namespace ptxdma::device {

extern __shared__ __align__(128) unsigned char dynamic_shared[];

__host__ __device__ constexpr long long tiles_in(long long cells, long long tile) { return (cells + tile - 1) / tile; }

template <int... Values>
__host__ __device__ constexpr int nth(int k) {
  int place = 0;
  int value = 0;
  ((value = place++ == k ? Values : value), ...);
  return value;
}

#ifdef __CUDACC__
template <int Id, int Threads, bool Waits>
__device__ __forceinline__ void named_barrier() {
  if constexpr (Waits) {
    asm volatile("bar.sync %0, %1;" ::"n"(Id), "n"(Threads) : "memory");
  } else {
    asm volatile("bar.arrive %0, %1;" ::"n"(Id), "n"(Threads) : "memory");
  }
}

/// Makes a group of the thread's `cp.async` copies since the last group.
__device__ __forceinline__ void group_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits until all but the thread's `Later` newest groups have arrived.
template <int Later>
__device__ __forceinline__ void await_groups() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Later) : "memory");
}

__device__ __forceinline__ unsigned dynamic_shared_bytes() {
  unsigned bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
}
#endif

/// Barrier `First + k`. Each id has an instruction of its own: one in a register would cost the block all 16.
template <int First, int Count, int Threads, bool Waits>
__device__ __forceinline__ void barrier(int k = 0) {
  static_assert(First >= 1 && First + Count <= 16, "barrier ids run from 1 to 15; __syncthreads has 0");
  if constexpr (Count > 1) {
    if (k != 0) return barrier<First + 1, Count - 1, Threads, Waits>(k - 1);
  }
  named_barrier<First, Threads, Waits>();
}

/// Stops a launch that would otherwise hang on a barrier or write past its shared memory.
__device__ __forceinline__ void require_block(unsigned threads, const void* shared, unsigned shared_bytes) {
  const unsigned address = __cvta_generic_to_shared(shared);
  const unsigned into_dynamic = address - static_cast<unsigned>(__cvta_generic_to_shared(dynamic_shared));
  const bool fits = into_dynamic > dynamic_shared_bytes() || into_dynamic + shared_bytes <= dynamic_shared_bytes();
  if (blockDim.x < threads || blockDim.y * blockDim.z != 1 || address % 16 != 0 || !fits) __trap();
}

/// Coordinates in an array, in elements.
template <int Rank>
struct Origin {
  long long at[Rank];
  __device__ long long operator[](int axis) const { return at[axis]; }
};

/// One stage of a feed. Coordinates count from the tile's origin, so those of the halo before it are negative.
template <class Plan>
struct Tile {
  using Element = typename Plan::Element;

  template <class... Coordinates>
  __device__ Element& operator()(Coordinates... coordinates) const {
    static_assert(sizeof...(Coordinates) == Plan::rank, "give one coordinate per axis");
    int axis = 0;
    int offset = 0;
    ((offset += static_cast<int>(coordinates) * Plan::pitch(axis++)), ...);
    return cells[offset];
  }

  /// Neighbouring cells as one value, such as a float4. The last coordinate must be a multiple of their number.
  template <class Vector, class... Coordinates>
  __device__ Vector& as(Coordinates... coordinates) const {
    static_assert(Plan::rank == 1 || Plan::pitch(Plan::rank - 2) * sizeof(Element) % alignof(Vector) == 0,
                  "the feed's pitch does not keep rows aligned for this type");
    return reinterpret_cast<Vector&>((*this)(coordinates...));
  }

  Element* cells;
};

/// A feed's stages, and the phases of moving a tile. Threads from `FirstThread` on do the moving.
template <class Plan, int FirstThread>
class Mover {
 public:
  using Arguments = typename Plan::Arguments;
  static constexpr int threads = Plan::groups * Plan::dma_threads;
  static constexpr int shared_bytes = Plan::stages * Plan::stage_bytes;

  __device__ Mover(const Arguments& arguments, void* shared)
      : arguments_(arguments), shared_(static_cast<unsigned char*>(shared)) {}

  __device__ bool owns_this_thread() const {
    return threadIdx.x - first_thread < (Plan::specialized ? threads : Plan::compute_threads);
  }
  /// With a group of DMA warps per stage, the stage that this thread serves.
  __device__ int group() const { return Plan::groups > 1 ? (threadIdx.x - first_thread) / Plan::dma_threads : 0; }
  __device__ Tile<Plan> tile(int stage = 0) const {
    return {reinterpret_cast<typename Plan::Element*>(shared_ + stage * Plan::stage_bytes) + Plan::origin_cell};
  }

 protected:
  static_assert(FirstThread % 32 == 0, "DMA threads start at a whole warp");
  static constexpr int first_thread = FirstThread;
  static constexpr int barrier_threads = Plan::compute_threads + (Plan::specialized ? Plan::dma_threads : 0);

  __device__ __forceinline__ void start(const Origin<Plan::rank>& origin) {
    Plan::start(arguments_, origin.at, thread(), data_);
  }
  __device__ __forceinline__ void finish(const Origin<Plan::rank>& origin, int stage) {
    Plan::finish(arguments_, origin.at, thread(), address(stage), data_);
  }
  __device__ __forceinline__ void await(const Origin<Plan::rank>& origin, int stage) {
    Plan::await(arguments_, origin.at, thread(), address(stage));
  }

  Arguments arguments_;

 private:
  __device__ unsigned thread() const { return threadIdx.x - first_thread - group() * Plan::dma_threads; }
  __device__ unsigned address(int stage) const { return __cvta_generic_to_shared(shared_) + stage * Plan::stage_bytes; }

  unsigned char* shared_;
  unsigned data_[Plan::words > 0 ? Plan::words : 1];
};

/// CudaDMA's verbs. It takes `threads` threads, `barriers` barrier ids and `shared_bytes` of shared memory.
/// Without specialization the compute threads, from `FirstThread` on, own the transfer and make all the calls.
template <class Plan, int FirstThread, int FirstBarrier>
class Dma : public Plan, public Mover<Plan, FirstThread> {
  using Base = Mover<Plan, FirstThread>;

 public:
  using Arguments = typename Plan::Arguments;
  using Base::tile;
  static constexpr int barriers = Plan::specialized ? 2 * Plan::stages : 1;
  /// Where the next object's threads and barriers can start.
  static constexpr int next_thread = FirstThread + (Plan::specialized ? Base::threads : Plan::compute_threads);
  static constexpr int next_barrier = FirstBarrier + barriers;

  __device__ explicit Dma(const Arguments& arguments, void* shared = dynamic_shared) : Base(arguments, shared) {
    require_block(next_thread > Base::barrier_threads ? next_thread : Base::barrier_threads, shared,
                  Base::shared_bytes);
  }

  // For compute threads.
  __device__ void start_async_dma(int stage = 0) const {
    if constexpr (Plan::specialized) signal<0, false>(stage);
  }
  __device__ void wait_for_dma_finish(int stage = 0) const {
    if constexpr (Plan::specialized) signal<1, true>(stage);
  }

  // For the threads that own the transfer.
  __device__ void wait_for_dma_start(int stage = 0) const { signal<0, true>(stage); }
  __device__ void finish_async_dma(int stage = 0) const { signal<1, !Plan::specialized>(stage); }
  __device__ __forceinline__ void start_xfer_async(const Origin<Plan::rank>& origin) {
    origin_ = origin;
    Base::start(origin);
  }
  __device__ __forceinline__ void wait_xfer_finish(int stage = 0) {
    wait_for_dma_start(stage);
    Base::finish(origin_, stage);
    if constexpr (Plan::asynchronous) {
      group_copies();
      await_groups<0>();
      Base::await(origin_, stage);
    }
    finish_async_dma(stage);
  }
  __device__ __forceinline__ void execute_dma(const Origin<Plan::rank>& origin, int stage = 0) {
    start_xfer_async(origin);
    wait_xfer_finish(stage);
  }
  /// For an indirect transfer. The table is as long as the spec's, and serves the later calls too.
  template <class Index>
  __device__ __forceinline__ void start_xfer_async(const Origin<Plan::rank>& origin, const Index* indices) {
    Plan::use_indices(Base::arguments_, indices);
    start_xfer_async(origin);
  }
  template <class Index>
  __device__ __forceinline__ void execute_dma(const Origin<Plan::rank>& origin, const Index* indices, int stage = 0) {
    start_xfer_async(origin, indices);
    wait_xfer_finish(stage);
  }

 private:
  template <int Which, bool Waits>
  __device__ void signal(int stage) const {
    constexpr int count = Plan::specialized ? Plan::stages : 1;
    barrier<FirstBarrier + (Plan::specialized ? Which * count : 0), count, Base::barrier_threads, Waits>(stage);
  }

  Origin<Plan::rank> origin_;
};

/// A block's share of the loop. Steps count from `-Space::extra_steps` to `steps - 1`.
template <class Space>
struct Walk {
  /// The numbers of its first tile.
  long long first[Space::rank];
  int steps;
};

template <class Plan>
struct PlacedTile : Tile<Plan> {
  Origin<Plan::rank> origin;
};

/// One feed's part in the loop. A *turn* is one of its tiles: one per step, or one in all if it lacks the walked axis.
template <class Space, class Plan, int LoopBarrier>
class Member : public Mover<Plan, Plan::loop_thread> {
  using Base = Mover<Plan, Plan::loop_thread>;

 public:
  // What the compute warps do for it themselves: load through registers, copy asynchronously, or store.
  static constexpr bool own_load = !Plan::specialized && Plan::loads && !Plan::asynchronous;
  static constexpr bool own_copy = !Plan::specialized && Plan::asynchronous;
  static constexpr bool own_store = !Plan::specialized && !Plan::loads;
  static constexpr bool own_single = !Plan::specialized && Plan::refills && Plan::stages == 1;

  __device__ Member(const typename Plan::Arguments& arguments, void* shared, const Walk<Space>& walk)
      : Base(arguments, static_cast<unsigned char*>(shared) + Plan::loop_offset), walk_(walk) {}

  /// The DMA warps' whole part.
  __device__ __forceinline__ void serve() {
    if constexpr (Plan::specialized) {
      if (!Base::owns_this_thread() || Base::group() >= turns()) return;
      if constexpr (Plan::asynchronous) {
        serve_by_copies();
      } else {
        serve_through_registers();
      }
    }
  }

  // The compute warps' part, in order.
  __device__ __forceinline__ void prepare() {
    if constexpr (own_load) Base::start(origin(0));
  }
  __device__ __forceinline__ void send(int step) {
    if (own_copy && step < walk_.steps && begins_turn(step)) Base::finish(origin(turn(step)), stage(turn(step)));
  }
  __device__ __forceinline__ void fill(int step) {
    if (own_load && begins_turn(step)) Base::finish(origin(turn(step)), stage(turn(step)));
    if (own_copy && begins_turn(step)) Base::await(origin(turn(step)), stage(turn(step)));
  }
  __device__ __forceinline__ void acquire(int step) {
    if (!begins_turn(step)) return;
    if constexpr (Plan::specialized) wait_for_stage<!Plan::loads>(turn(step));
    if (own_load && turn(step) + 1 < turns()) Base::start(origin(turn(step) + 1));
  }
  __device__ PlacedTile<Plan> tile_at(int step) const { return {Base::tile(stage(turn(step))), origin(turn(step))}; }
  __device__ __forceinline__ void release(int step) {
    if constexpr (Plan::specialized) {
      if (ends_turn(step)) hand_over<!Plan::loads>(turn(step));
    }
  }
  __device__ __forceinline__ void drain(int step) {
    if (own_store && ends_turn(step)) Base::finish(origin(turn(step)), stage(turn(step)));
  }

 private:
  static constexpr int extra = Plan::steps_before + Plan::steps_after;
  static constexpr int full = LoopBarrier + Plan::loop_barrier;
  static constexpr int empty = full + Plan::stages;

  /// Each tile's loads end the turn before, or ptxas would sink them below the wait.
  __device__ __forceinline__ void serve_through_registers() {
    int turn = Base::group();
    Base::start(origin(turn));
#pragma unroll 1
    for (;;) {
      wait_for_stage<Plan::loads>(turn);
      Base::finish(origin(turn), stage(turn));
      hand_over<Plan::loads>(turn);
      turn += Plan::groups;
      if (turn >= turns()) return;
      Base::start(origin(turn));
    }
  }

  /// Copies are in flight to all of a group's stages but the one that the compute warps hold.
  __device__ __forceinline__ void serve_by_copies() {
    constexpr int spare = Plan::refills ? Plan::stages / Plan::groups - 1 : Plan::stages / Plan::groups;
    constexpr int in_flight = spare > 0 ? spare : 1;
#pragma unroll 1
    for (int turn = Base::group();; turn += Plan::groups) {
      if (const int oldest = turn - in_flight * Plan::groups; oldest >= 0) {
        await_groups<in_flight - 1>();
        Base::await(origin(oldest), stage(oldest));
        hand_over<true>(oldest);
        if (oldest + Plan::groups >= turns()) return;
      }
      if (turn < turns()) {
        wait_for_stage<true>(turn);
        Base::finish(origin(turn), stage(turn));
      }
      group_copies();
    }
  }

  __device__ int turns() const { return Plan::walks ? walk_.steps + extra : 1; }
  __device__ int turn(int step) const { return Plan::walks && step > -extra ? step + extra : 0; }
  __device__ static int stage(int turn) { return static_cast<unsigned>(turn) % Plan::stages; }
  __device__ bool begins_turn(int step) const {
    return Plan::walks ? extra == Space::extra_steps || step >= -extra : step == -Space::extra_steps;
  }
  __device__ bool ends_turn(int step) const { return Plan::walks ? begins_turn(step) : step == walk_.steps - 1; }

  __device__ Origin<Plan::rank> origin(int turn) const {
    Origin<Plan::rank> origin;
#pragma unroll
    for (int k = 0; k < Plan::rank; ++k) {
      const int axis = Plan::loop_axis(k);
      origin.at[k] = (walk_.first[axis] + (axis == Space::walked ? turn - Plan::steps_before : 0)) * Plan::extent(k);
    }
    return origin;
  }

  // A stage starts empty, and is called empty only if another turn will use it, so no arrival is left over.
  template <bool Writer>
  __device__ void wait_for_stage(int turn) const {
    if constexpr (!Writer) {
      barrier<full, Plan::stages, Base::barrier_threads, true>(stage(turn));
    } else if constexpr (Plan::refills) {
      if (turn >= Plan::stages) barrier<empty, Plan::stages, Base::barrier_threads, true>(stage(turn));
    }
  }
  template <bool Writer>
  __device__ void hand_over(int turn) const {
    if constexpr (Writer) {
      barrier<full, Plan::stages, Base::barrier_threads, false>(stage(turn));
    } else if constexpr (Plan::refills) {
      if (turn + Plan::stages < turns()) barrier<empty, Plan::stages, Base::barrier_threads, false>(stage(turn));
    }
  }

  Walk<Space> walk_;
};

/// The loop that all of a block's threads run. Compute threads come first in the block.
template <class Space, int FirstBarrier, class... Plans>
class Loop : public Space {
 public:
  using Arguments = typename Space::Arguments;
  using Step = typename Space::Step;
  static constexpr int next_barrier = FirstBarrier + Space::barriers;

  __host__ __device__ static long long blocks(const Arguments& arguments) {
    long long count = 1;
    for (int axis = 0; axis < Space::rank; ++axis) count *= blocks_along(arguments, axis);
    return count > 0 ? count : 1;
  }

  /// A barrier among the compute threads alone.
  __device__ static void sync() { barrier<FirstBarrier, 1, Space::compute_threads, true>(); }

  /// Compute threads call `body(step)` for each of the block's steps, and the others move the tiles.
  /// Returns whether this thread computed.
  template <class Body>
  __device__ __forceinline__ static bool run(const Arguments& arguments, Body&& body, void* shared = dynamic_shared) {
    require_block(Space::threads, shared, Space::shared_bytes);
    Walk<Space> walk;
    if (!find_walk(arguments, walk)) return false;
    if (threadIdx.x >= Space::compute_threads) {
      (Member<Space, Plans, FirstBarrier>(arguments, shared, walk).serve(), ...);
      return false;
    }
    compute(walk.steps, body, Member<Space, Plans, FirstBarrier>(arguments, shared, walk)...);
    return true;
  }

 private:
  __host__ __device__ static long long blocks_along(const Arguments& arguments, int axis) {
    return Space::chunk(axis) > 0 ? tiles_in(Space::tiles(arguments, axis), Space::chunk(axis)) : 1;
  }

  __device__ __forceinline__ static bool find_walk(const Arguments& arguments, Walk<Space>& walk) {
    const long long needed = blocks(arguments);
    if (gridDim.x < needed) __trap();
    unsigned block = blockIdx.x;
    if (block >= needed) return false;
    walk.steps = 1;
#pragma unroll
    for (int axis = Space::rank - 1; axis >= 0; --axis) {
      const long long tiles = Space::tiles(arguments, axis);
      if (tiles == 0) return false;
      const unsigned count = blocks_along(arguments, axis);
      walk.first[axis] = static_cast<long long>(axis == 0 ? block : block % count) * Space::chunk(axis);
      block /= count;
      const long long left = tiles - walk.first[axis];
      const int chunk = Space::chunk(axis);
      if (axis == Space::walked) walk.steps = chunk > 0 && chunk < left ? chunk : left;
    }
    return true;
  }

  /// For how many steps the compute warps' own copies have stages. They share their groups, so the fewest count.
  __host__ __device__ static constexpr int copied_steps() {
    int fewest = 0;
    int most = 0;
    const auto count = [&](bool copies, bool refills, int stages) {
      if (copies && refills && (fewest == 0 || stages < fewest)) fewest = stages;
      if (copies && stages > most) most = stages;
    };
    (count(Member<Space, Plans, FirstBarrier>::own_copy, Plans::refills, Plans::stages), ...);
    return fewest > 0 ? fewest : most;
  }

  template <class Body, class... Members>
  __device__ __forceinline__ static void compute(int steps, Body& body, Members... members) {
    constexpr int first = -Space::extra_steps;
    constexpr int ring = copied_steps();
    constexpr bool loads = ring > 0 || (Members::own_load || ...);
    constexpr bool stores = (Members::own_store || ...);
    // Some barrier must lie between a stage's readers and its next writers. The other direction's serves, and so
    // does the one of a step on another stage.
    constexpr bool single = (Members::own_single || ...);
    constexpr bool guards_refill = loads != stores && single;
    // Then one barrier a step serves both directions, if each tile is stored in the step after its own.
    constexpr bool stores_late = loads && stores && !single;
    const auto send = [&](int step) {
      (members.send(step), ...);
      group_copies();
    };

    (members.prepare(), ...);
    if constexpr (ring > 1) {
#pragma unroll 1
      for (int step = first; step < first + ring; ++step) send(step);
    }
#pragma unroll 1
    for (int step = first; step < steps; ++step) {
      if (guards_refill && step > first) sync();
      if constexpr (ring == 1) {
        send(step);
        await_groups<0>();
      } else if constexpr (ring > 1) {
        step == first ? await_groups<ring - 1>() : await_groups<ring - 2>();
      }
      (members.fill(step), ...);
      if (loads) sync();
      if constexpr (ring > 1) {
        if (step > first) send(step + ring - 1);
      }
      (members.acquire(step), ...);
      if (stores_late && step > first) (members.drain(step - 1), ...);
      body(Step{members.tile_at(step)..., step, step == steps - 1});
      (members.release(step), ...);
      if (stores && !stores_late) {
        sync();
        (members.drain(step), ...);
      }
    }
    if (stores_late) {
      sync();
      (members.drain(steps - 1), ...);
    }
  }
};

}  // namespace ptxdma::device

#endif
