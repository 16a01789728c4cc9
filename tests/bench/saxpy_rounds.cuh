// The arithmetic that every form of the staged saxpy does on a tile in shared memory.
#pragma once

template <int Threads, int Cells>
__device__ void saxpy_rounds(const float* x, const float* y, float* sum, int rounds) {
  // Enough at once to hide the arithmetic's latency, and few enough never to spill.
  constexpr int kVectors = 2;
#pragma unroll 1
  for (int first = threadIdx.x; first < Cells / 4; first += kVectors * Threads) {
    float4 a[kVectors];
    float4 b[kVectors];
    for (int k = 0; k < kVectors; ++k) {
      a[k] = reinterpret_cast<const float4*>(x)[first + k * Threads];
      b[k] = reinterpret_cast<const float4*>(y)[first + k * Threads];
    }
    for (int round = 0; round < rounds; ++round) {
      for (int k = 0; k < kVectors; ++k) {
        b[k] = {0.5F * b[k].x + a[k].x, 0.5F * b[k].y + a[k].y, 0.5F * b[k].z + a[k].z, 0.5F * b[k].w + a[k].w};
      }
    }
    for (int k = 0; k < kVectors; ++k) reinterpret_cast<float4*>(sum)[first + k * Threads] = b[k];
  }
}
