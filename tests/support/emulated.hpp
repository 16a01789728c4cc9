#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emulator/emulator.hpp"
#include "kernel.hpp"

namespace ptxdma::testing {

/// A spec, compiled for the emulator.
struct Emulated {
  explicit Emulated(std::string_view text, ptx::Target target = {90});

  /// Fails the test on any fault, and unless the result and the reported index error match the reference.
  Emulation check(const SizeValues& sizes, Buffers before, const std::vector<int>& misalignments = {}) const;
  /// At the typical sizes, on random data.
  Emulation check() const;

  std::string text;
  Spec spec;
  Kernel kernel;
};

}  // namespace ptxdma::testing
