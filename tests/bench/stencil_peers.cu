// The Laplacians of specs/feeds as one would write them without a feed. Blocks are 32 by 16 threads, one per cell.

#include "laplacian.cuh"

constexpr int kWidth = 32;
constexpr int kHeight = 16;

struct Field {
  const float* cells;
  int nz, ny, nx;

  __device__ bool holds(int z, int y, int x) const { return z >= 0 && z < nz && y >= 0 && y < ny && x >= 0 && x < nx; }
  __device__ int place(int z, int y, int x) const { return (z * ny + y) * nx + x; }
  __device__ float operator()(int z, int y, int x) const { return holds(z, y, x) ? __ldg(cells + place(z, y, x)) : 0; }
};

/// Every neighbour comes from global memory. The grid covers all three axes.
template <int Rank>
__global__ void plain(const float* cells, float* result, int nz, int ny, int nx) {
  const Field u{cells, nz, ny, nx};
  const int x = blockIdx.x * kWidth + threadIdx.x;
  const int y = blockIdx.y * kHeight + threadIdx.y;
  const int z = blockIdx.z;
  if (!u.holds(z, y, x)) return;
  float sum = Rank * weight(0) * u(z, y, x);
#pragma unroll
  for (int d = -kRadius; d <= kRadius; ++d) {
    if (d != 0) sum += weight(d) * (u(z, y, x + d) + u(z, y + d, x) + (Rank == 3 ? u(z + d, y, x) : 0));
  }
  result[u.place(z, y, x)] = sum;
}

/// A block walks along z, with a plane in shared memory and each thread's column in registers.
template <int Rank>
__global__ void tiled(const float* cells, float* result, int nz, int ny, int nx) {
  __shared__ float plane[kHeight + 2 * kRadius][kWidth + 2 * kRadius];
  constexpr int kReach = Rank == 3 ? kRadius : 0;
  const Field u{cells, nz, ny, nx};
  const int x = blockIdx.x * kWidth + threadIdx.x;
  const int y = blockIdx.y * kHeight + threadIdx.y;
  const auto near = [&](int dy, int dx) -> float& {
    return plane[threadIdx.y + kRadius + dy][threadIdx.x + kRadius + dx];
  };
  float column[2 * kReach + 1];
#pragma unroll
  for (int k = 0; k < 2 * kReach; ++k) column[k + 1] = u(k - kReach, y, x);
  for (int z = 0; z < nz; ++z) {
#pragma unroll
    for (int k = 0; k < 2 * kReach; ++k) column[k] = column[k + 1];
    column[2 * kReach] = u(z + kReach, y, x);
    __syncthreads();
    near(0, 0) = column[kReach];
    if (threadIdx.y < kRadius) {
      near(-kRadius, 0) = u(z, y - kRadius, x);
      near(kHeight, 0) = u(z, y + kHeight, x);
    }
    if (threadIdx.x < kRadius) {
      near(0, -kRadius) = u(z, y, x - kRadius);
      near(0, kWidth) = u(z, y, x + kWidth);
    }
    __syncthreads();
    float sum = Rank * weight(0) * column[kReach];
#pragma unroll
    for (int d = -kRadius; d <= kRadius; ++d) {
      if (d != 0) sum += weight(d) * (near(0, d) + near(d, 0) + (Rank == 3 ? column[kReach + d] : 0));
    }
    if (u.holds(z, y, x)) result[u.place(z, y, x)] = sum;
  }
}
