#include "float4.cuh"
#include "sgemv_n.cuh"

using namespace sgemv_n_feeds;

// Neighbouring lanes share a row.
constexpr int kLanes = Loop::compute_threads / a_feed::extent(0);
static_assert(kLanes * a_feed::extent(0) == Loop::compute_threads && 32 % kLanes == 0);

__device__ void sgemv_n_block(const Arguments& arguments) {
  const int row = threadIdx.x / kLanes;
  const int lane = threadIdx.x % kLanes;
  float sum = 0;
  Loop::run(arguments, [&](const Step& step) {
    // Cells beyond the matrix are zero, so they add nothing.
    for (int column = 4 * lane; column < a_feed::extent(1); column += 4 * kLanes) {
      sum += dot(step.a_tile.as<float4>(row, column), step.x_tile.as<float4>(column));
    }
    if (!step.last) return;
    for (int distance = kLanes / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
    const long long i = step.a_tile.origin[0] + row;
    if (lane == 0 && i < arguments.m_size) atomicAdd(arguments.y_ptr + i, sum);
  });
}
