#pragma once

#include "emulator/emulator.hpp"
#include "kernel.hpp"

namespace ptxdma {

/// Changes `buffers` in place, and fails as a launch would: RunError for a fault, IndexError for an index out of range.
Emulation run_on_emulator(const Kernel& kernel, const SizeValues& sizes, const HostBuffers& buffers,
                          const EmulatorOptions& options);

}  // namespace ptxdma
