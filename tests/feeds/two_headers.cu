// Two specs' feeds in one kernel, launched by host code.
#include "embedding_bag.cuh"
#include "saxpy.cuh"

using X = saxpy_feeds::x_dma<>;
using Rows = embedding_bag_feeds::rows_dma<X::next_thread, X::next_barrier>;

__global__ void both(saxpy_feeds::Arguments first, embedding_bag_feeds::Arguments second, const int* ids) {
  X x(first);
  Rows rows(second, ptxdma::device::dynamic_shared + X::shared_bytes);
  if (x.owns_this_thread()) {
    x.execute_dma({0});
  } else if (rows.owns_this_thread()) {
    rows.execute_dma({0, 0}, ids);
  } else {
    x.start_async_dma();
    rows.start_async_dma();
    x.wait_for_dma_finish();
    rows.wait_for_dma_finish();
    first.y_ptr[threadIdx.x] = x.tile()(threadIdx.x) + rows.tile()(0, threadIdx.x);
  }
}

__global__ void looped(saxpy_feeds::Arguments arguments) {
  saxpy_feeds::Loop::run(arguments, [](const auto& step) { step.sum_tile(threadIdx.x) = step.x_tile(threadIdx.x); });
}

void launch(saxpy_feeds::Arguments first, embedding_bag_feeds::Arguments second, const int* ids) {
  using Loop = saxpy_feeds::Loop;
  both<<<1, Rows::next_thread, X::shared_bytes + Rows::shared_bytes>>>(first, second, ids);
  looped<<<Loop::blocks(first), Loop::threads, Loop::shared_bytes>>>(first);
}
