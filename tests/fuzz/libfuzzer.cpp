#include <cstdint>

#include "fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ptxdma::fuzz::FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
