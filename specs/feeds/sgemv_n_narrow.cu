#include "sgemv_n_narrow.cuh"

using namespace sgemv_n_narrow_feeds;

constexpr int kColumns = x_feed::extent(0);
constexpr int kRows = a_feed::extent(0) / kColumns;
constexpr int kThreadsPerRow = Loop::compute_threads / kRows;
static_assert(kRows * kColumns == a_feed::extent(0) && kThreadsPerRow * kRows == Loop::compute_threads);

__device__ void sgemv_n_narrow_block(const Arguments& arguments) {
  const unsigned row = threadIdx.x % kRows;
  const unsigned part = threadIdx.x / kRows;
  Loop::run(arguments, [&](const Step& step) {
    float sum = 0;
#pragma unroll 16
    for (int k = 0; k < kColumns; k += kThreadsPerRow) {
      // Rows of an even length would meet in the same banks, so each starts at another column.
      const unsigned column = kColumns % 2 == 0 ? (k + part + row) % kColumns : k + part;
      if (k + part < kColumns) sum += step.a_tile(row * kColumns + column) * step.x_tile(column);
    }
    const long long i = step.a_tile.origin[0] / kColumns + row;
    if (i < arguments.m_size) atomicAdd(arguments.y_ptr + i, sum);
  });
}
