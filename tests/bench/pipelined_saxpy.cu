// The staged saxpy by cuda::pipeline, in two stages. The compiler's command line defines THREADS, CELLS and CHUNK.
#include <cuda/pipeline>

#include "saxpy_rounds.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    staged_saxpy(const float* x, const float* y, float* sum, long long n, long long rounds) {
  extern __shared__ __align__(16) float stages[][2][CELLS];
  const long long first = static_cast<long long>(blockIdx.x) * CHUNK * CELLS;
  const int steps = min((n - first) / CELLS, static_cast<long long>(CHUNK));
  auto pipeline = cuda::make_pipeline();
  const auto fetch = [&](int step) {
    pipeline.producer_acquire();
#pragma unroll
    for (int k = 0; k < CELLS / (4 * THREADS); ++k) {
      const int cell = 4 * (k * THREADS + threadIdx.x);
      const long long from = first + step * CELLS + cell;
      if (step >= steps) break;
      cuda::memcpy_async(&stages[step % 2][0][cell], x + from, cuda::aligned_size_t<16>(16), pipeline);
      cuda::memcpy_async(&stages[step % 2][1][cell], y + from, cuda::aligned_size_t<16>(16), pipeline);
    }
    pipeline.producer_commit();
  };
  fetch(0);
  for (int step = 0; step < steps; ++step) {
    fetch(step + 1);
    pipeline.consumer_wait();
    // As if threads read each other's cells, which is what staging is for.
    __syncthreads();
    saxpy_rounds<THREADS, CELLS>(stages[step % 2][0], stages[step % 2][1], sum + first + step * CELLS, rounds);
    __syncthreads();
    pipeline.consumer_release();
  }
}
