// A generated kernel in a program that uses the CUDA runtime API: they share the context, the memory and the stream.

#include <cuda_runtime.h>

#include <numeric>
#include <vector>

#include "example.hpp"
#include "transpose.ptxdma.hpp"

namespace {

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

bool transposes() {
  constexpr int kRows = 1000;
  constexpr int kColumns = 777;
  std::vector<float> matrix(size_t{kRows} * kColumns);
  std::vector<float> transposed(matrix.size());
  std::iota(matrix.begin(), matrix.end(), 0.0F);
  const size_t bytes = matrix.size() * sizeof(float);

  check(cudaSetDevice(0));  // Makes the context current, which is all that ptxdma needs.
  const ptxdma::kernels::transpose::Kernel transpose;
  cudaStream_t stream = nullptr;
  float* in = nullptr;
  float* out = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaMalloc(&in, bytes));
  check(cudaMalloc(&out, bytes));

  check(cudaMemcpyAsync(in, matrix.data(), bytes, cudaMemcpyHostToDevice, stream));
  transpose.launch(stream, {.src = in, .dst = out, .columns = kColumns, .rows = kRows});
  check(cudaMemcpyAsync(transposed.data(), out, bytes, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));

  check(cudaFree(in));
  check(cudaFree(out));
  check(cudaStreamDestroy(stream));
  for (size_t i = 0; i < matrix.size(); ++i) {
    if (transposed[i % kColumns * kRows + i / kColumns] != matrix[i]) return false;
  }
  return true;
}

}  // namespace

int main() { return run_gpu_example(transposes); }
