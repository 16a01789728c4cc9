#pragma once

#include <cstdio>
#include <exception>
#include <ptxdma/device.hpp>

/// The exit status of an example that needs a GPU and returns whether its result was right.
inline int run_gpu_example(const auto& example) try {
  constexpr int kSkipped = 77;
  if (const auto reason = ptxdma::why_no_gpu()) {
    std::printf("skipped: %s\n", reason->c_str());
    return kSkipped;
  }
  const bool right = example();
  std::puts(right ? "the result is right" : "the result is WRONG");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
