#include "float4.cuh"
#include "sgemv_t.cuh"

using namespace sgemv_t_feeds;

// A thread keeps four columns. Each team of threads that spans the tile takes its share of the rows.
constexpr int kColumns = a_feed::extent(1);
constexpr int kTeams = 4 * Loop::compute_threads / kColumns;
static_assert(kColumns % 4 == 0 && kTeams >= 1);

__device__ void sgemv_t_block(const Arguments& arguments) {
  __shared__ __align__(16) float parts[4 * Loop::compute_threads];
  const int team = 4 * threadIdx.x / kColumns;
  const int column = 4 * threadIdx.x % kColumns;
  float4 sum{};
  Loop::run(arguments, [&](const Step& step) {
    for (int row = team; row < a_feed::extent(0) && team < kTeams; row += kTeams) {
      sum = sum + step.x_tile(row) * step.a_tile.as<float4>(row, column);
    }
    if (!step.last) return;
    reinterpret_cast<float4*>(parts)[threadIdx.x] = sum;
    Loop::sync();
    for (int own = threadIdx.x; own < kColumns; own += Loop::compute_threads) {
      float total = 0;
      for (int k = 0; k < kTeams; ++k) total += parts[k * kColumns + own];
      const long long j = step.a_tile.origin[1] + own;
      if (j < arguments.n_size) atomicAdd(arguments.y_ptr + j, total);
    }
  });
}
