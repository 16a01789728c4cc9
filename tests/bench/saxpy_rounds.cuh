// The arithmetic that every form of the staged saxpy does on a tile in shared memory.
#pragma once

template <int Threads, int Cells>
__device__ void saxpy_rounds(const float* x, const float* y, float* sum, int rounds) {
  constexpr int kVectors = Cells / (4 * Threads);
  float4 a[kVectors];
  float4 b[kVectors];
#pragma unroll
  for (int k = 0; k < kVectors; ++k) {
    a[k] = reinterpret_cast<const float4*>(x)[k * Threads + threadIdx.x];
    b[k] = reinterpret_cast<const float4*>(y)[k * Threads + threadIdx.x];
  }
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < kVectors; ++k) {
      b[k] = {0.5F * b[k].x + a[k].x, 0.5F * b[k].y + a[k].y, 0.5F * b[k].z + a[k].z, 0.5F * b[k].w + a[k].w};
    }
  }
#pragma unroll
  for (int k = 0; k < kVectors; ++k) reinterpret_cast<float4*>(sum)[k * Threads + threadIdx.x] = b[k];
}
