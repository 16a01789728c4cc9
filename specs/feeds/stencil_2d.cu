#include "laplacian.cuh"
#include "stencil_2d.cuh"

using namespace stencil_2d_feeds;

__device__ void stencil_2d_block(const Arguments& arguments) {
  const Strip<u_feed::extent(0), u_feed::extent(1), Loop::compute_threads> strip;
  Loop::run(arguments, [&](const Step& step) {
    strip.for_each_row([&](int y, int x) { return step.u_tile.as<float4>(y, x); },
                       [&](int row, float4, float4 sum) { step.v_tile.as<float4>(strip.y + row, strip.x) = sum; });
  });
}
