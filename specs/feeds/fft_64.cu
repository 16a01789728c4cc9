#include "fft_64.cuh"

using namespace fft_64_feeds;

// Eight threads share a transform, as two rounds of 8-point ones.
static_assert(Loop::compute_threads == 8 * x_feed::extent(0) && y_feed::pitch(0) >= 72);

/// z times exp(-2 pi i turns).
__device__ float2 turned(float2 z, float turns) {
  float sine, cosine;
  __sincosf(-6.283185307F * turns, &sine, &cosine);
  return {z.x * cosine - z.y * sine, z.x * sine + z.y * cosine};
}

/// z times exp(-2 pi i k / 8), for k below 4.
__device__ float2 turned_by_eighths(float2 z, int k) {
  if (k % 2 == 1) z = {0.707106781F * (z.x + z.y), 0.707106781F * (z.y - z.x)};
  return k < 2 ? z : float2{z.y, -z.x};
}

/// Leaves frequency k in z[reversed(k)].
__device__ void fft_8(float2 (&z)[8]) {
#pragma unroll
  for (int half = 4; half > 0; half /= 2) {
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      if (k & half) continue;
      const float2 a = z[k];
      const float2 b = z[k + half];
      z[k] = {a.x + b.x, a.y + b.y};
      z[k + half] = turned_by_eighths({a.x - b.x, a.y - b.y}, k % half * 4 / half);
    }
  }
}

__device__ constexpr int reversed(int k) { return k % 2 * 4 + (k & 2) + k / 4; }

__device__ void fft_64_block(const Arguments& arguments) {
  const int row = threadIdx.x / 8;
  const int lane = threadIdx.x % 8;
  Loop::run(arguments, [&](const Step& step) {
    float2 z[8];
    for (int k = 0; k < 8; ++k) z[k] = step.x_tile(row, lane + 8 * k);
    fft_8(z);
    // The output's row, with its padding, is scratch space for the transpose between the rounds.
    for (int k = 0; k < 8; ++k) step.y_tile(row, 9 * k + lane) = turned(z[reversed(k)], lane * k / 64.0F);
    __syncwarp();
    for (int k = 0; k < 8; ++k) z[k] = step.y_tile(row, 9 * lane + k);
    __syncwarp();
    fft_8(z);
    for (int k = 0; k < 8; ++k) step.y_tile(row, lane + 8 * k) = z[reversed(k)];
  });
}
