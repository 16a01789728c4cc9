// Reverses every row of a matrix whose shape is known only at run time, on the GPU or else on the emulator.

#include <iostream>
#include <numeric>
#include <ptxdma/device.hpp>
#include <ptxdma/generator.hpp>
#include <sstream>

namespace {

std::string mirror_spec(size_t rows, size_t columns) {
  std::ostringstream spec;
  spec << R"({"name": "mirror", "transfers": [{"dtype": "i32", "shape": [)" << rows << ", " << columns
       << R"(], "dst": "mirrored", "src": {"buffer": "matrix", "strides": [)" << columns << R"(, -1], "offset": )"
       << columns - 1 << "}}]}";
  return spec.str();
}

void run_on_gpu(const std::string& spec, std::span<const int> matrix, std::span<int> mirrored) {
  const ptxdma::Context context;
  ptxdma::ModuleCache cache;  // A real program keeps this for as long as its context.
  const ptxdma::Stream stream;
  const ptxdma::DeviceBuffer in(matrix.size_bytes());
  const ptxdma::DeviceBuffer out(mirrored.size_bytes());
  ptxdma::upload(stream, in.pointer(), std::as_bytes(matrix));
  cache.get(spec)->launch(stream, {in.pointer(), out.pointer()});
  ptxdma::download(stream, std::as_writable_bytes(mirrored), out.pointer());
}

}  // namespace

int main(int argc, char** argv) try {
  const size_t rows = 2;
  const size_t columns = argc > 1 ? std::stoul(argv[1]) : 3;
  const std::string spec = mirror_spec(rows, columns);
  std::vector<int> matrix(rows * columns);
  std::vector<int> mirrored(matrix.size());
  std::iota(matrix.begin(), matrix.end(), 1);

  if (ptxdma::why_no_gpu()) {
    ptxdma::GeneratedKernel(spec).emulate(
        {std::as_writable_bytes(std::span(matrix)), std::as_writable_bytes(std::span(mirrored))});
    std::cout << "on the emulator:";
  } else {
    run_on_gpu(spec, matrix, mirrored);
    std::cout << "on the GPU:";
  }
  for (const int value : mirrored) std::cout << ' ' << value;
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
