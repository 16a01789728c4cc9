#include "library/emulation.hpp"

#include <fmt/format.h>

#include "ptxdma/runtime.hpp"

namespace ptxdma {

Emulation run_on_emulator(const Kernel& kernel, const SizeValues& sizes, const HostBuffers& buffers,
                          const EmulatorOptions& options) {
  Emulation emulation = emulate(kernel.program, kernel.manifest, sizes, buffers, options);
  if (emulation.fault) throw RunError(fmt::format("the kernel is at fault: {}", emulation.fault->message));
  if (const auto& error = emulation.index_error) {
    throw IndexError(describe(*error, kernel.manifest.signature, sizes), *error);
  }
  return emulation;
}

}  // namespace ptxdma
