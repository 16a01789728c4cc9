#include "float4.cuh"
#include "saxpy.cuh"

using namespace saxpy_feeds;

__device__ void saxpy_block(const Arguments& arguments) {
  const float a = *arguments.a_ptr;
  Loop::run(arguments, [&](const Step& step) {
    for (int i = 4 * threadIdx.x; i < x_feed::extent(0); i += 4 * Loop::compute_threads) {
      step.sum_tile.as<float4>(i) = a * step.x_tile.as<float4>(i) + step.y_tile.as<float4>(i);
    }
  });
}
