#include <doctest/doctest.h>
#include <fmt/format.h>

#include "gpu/harness.hpp"

int main(int argc, char** argv) {
  if (const auto reason = ptxdma::why_no_gpu()) {
    fmt::print("skipped: {}\n", *reason);
    return PTXDMA_SKIP_EXIT_CODE;
  }
  ptxdma::testing::gpu();
  return doctest::Context(argc, argv).run();
}
