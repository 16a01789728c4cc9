#include "laplacian.cuh"
#include "stencil_3d.cuh"

using namespace stencil_3d_feeds;

__device__ void stencil_3d_block(const Arguments& arguments) {
  using Own = Strip<u_feed::extent(1), u_feed::extent(2), Loop::compute_threads>;
  const Own strip;
  // Each plane adds to the results within its radius. These are the ones that still wait for later planes.
  float4 open[Own::rows][2 * kRadius]{};
  Loop::run(arguments, [&](const Step& step) {
    const auto add_plane = [&](int row, float4 own, float4 in_plane) {
      float4* sums = open[row];
      if (step.number >= 0) step.v_tile.as<float4>(0, strip.y + row, strip.x) = sums[0] + weight(kRadius) * own;
#pragma unroll
      for (int k = 1; k < 2 * kRadius; ++k) sums[k - 1] = sums[k] + weight(k - kRadius) * own;
      sums[2 * kRadius - 1] = weight(kRadius) * own;
      sums[kRadius - 1] = sums[kRadius - 1] + in_plane;
    };
    strip.for_each_row([&](int y, int x) { return step.u_tile.as<float4>(0, y, x); }, add_plane);
  });
}
