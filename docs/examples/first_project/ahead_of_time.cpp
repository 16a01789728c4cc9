// Transposes a matrix with the kernel that the build made of flip.json.

#include <iostream>
#include <numeric>
#include <ptxdma/mirrored_array.hpp>

#include "flip.ptxdma.hpp"

int main() try {
  const ptxdma::Context context;
  const ptxdma::Stream stream;
  const ptxdma::kernels::flip::Kernel flip;

  ptxdma::MirroredArray<int> matrix(6);
  ptxdma::MirroredArray<int> flipped(6);
  std::iota(matrix.host().begin(), matrix.host().end(), 1);
  matrix.push(stream);
  flip.launch(stream, {.matrix = matrix.device(), .flipped = flipped.device(), .columns = 3, .rows = 2});
  flipped.pop(stream);

  std::cout << "with the module for sm_" << flip.manifest().arch << ':';
  for (const int value : flipped.host()) std::cout << ' ' << value;
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
