// The eighth-order Laplacian: a star of radius 4.
#pragma once

#include "float4.cuh"

constexpr int kRadius = 4;

/// Of the cell this far from the centre, along one axis.
__device__ constexpr float weight(int distance) {
  const float weights[] = {-205.0F / 72, 8.0F / 5, -1.0F / 5, 8.0F / 315, -1.0F / 560};
  return weights[distance < 0 ? -distance : distance];
}

/// A thread's part of a `Height` by `Width` tile: four cells wide and `rows` high.
template <int Height, int Width, int Threads>
struct Strip {
  static constexpr int rows = Height * Width / (4 * Threads);
  static_assert(4 * Threads % Width == 0 && rows * 4 * Threads == Height * Width);

  const int y = 4 * threadIdx.x / Width * rows;
  const int x = 4 * threadIdx.x % Width;

  /// Calls `use(row, cells, their Laplacian in the plane)` for each row, reading the plane through `at(y, x)`.
  template <class At, class Use>
  __device__ void for_each_row(At at, Use use) const {
    float4 column[rows + 2 * kRadius];
#pragma unroll
    for (int k = 0; k < rows + 2 * kRadius; ++k) {
      column[k] = at(y + k - kRadius, x);
      const int row = k - 2 * kRadius;
      if (row < 0) continue;
      const float4 left = at(y + row, x - 4);
      const float4 own = column[row + kRadius];
      const float4 right = at(y + row, x + 4);
      const float line[] = {left.x, left.y, left.z,  left.w,  own.x,   own.y,
                            own.z,  own.w,  right.x, right.y, right.z, right.w};
      float4 sum = 2 * weight(0) * own;
#pragma unroll
      for (int d = -kRadius; d <= kRadius; ++d) {
        if (d == 0) continue;
        sum = sum + weight(d) * column[row + kRadius + d];
        sum = sum + weight(d) * float4{line[4 + d], line[5 + d], line[6 + d], line[7 + d]};
      }
      use(row, own, sum);
    }
  }
};
