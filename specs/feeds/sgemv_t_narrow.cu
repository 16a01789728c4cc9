#include "sgemv_t_narrow.cuh"

using namespace sgemv_t_narrow_feeds;

// A thread keeps one column. Each team of threads that spans a row takes its share of the rows, four at a time.
constexpr int kRows = x_feed::extent(0);
constexpr int kColumns = a_feed::extent(0) / kRows;
constexpr int kTeams = Loop::compute_threads / kColumns;
static_assert(kTeams >= 1 && kRows % (4 * kTeams) == 0);

__device__ void sgemv_t_narrow_block(const Arguments& arguments) {
  __shared__ float parts[Loop::compute_threads];
  const int team = min(threadIdx.x / kColumns, kTeams - 1);
  float sum = 0;
  Loop::run(arguments, [&](const Step& step) {
#pragma unroll
    for (int k = 0; k < kRows; k += 4 * kTeams) {
      const int row = k + 4 * team;
      const float4 x = step.x_tile.as<float4>(row);
      const float* a = &step.a_tile(row * kColumns + threadIdx.x % kColumns);
      sum += x.x * a[0] + x.y * a[kColumns] + x.z * a[2 * kColumns] + x.w * a[3 * kColumns];
    }
    if (!step.last) return;
    parts[threadIdx.x] = sum;
    Loop::sync();
    if (threadIdx.x >= kColumns) return;
    for (int other = 1; other < kTeams; ++other) sum += parts[other * kColumns + threadIdx.x];
    atomicAdd(arguments.y_ptr + threadIdx.x, sum);
  });
}
