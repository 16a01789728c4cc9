#include "explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "emulator/emulator.hpp"
#include "kernel.hpp"
#include "ptxdma/arguments.hpp"

namespace ptxdma {

std::string explain(const Spec& spec, ptx::Target target) {
  constexpr int kSampledBlocks = 64;
  const Kernel kernel = compile(spec, target);
  std::string text = fmt::format("{}\n", fmt::join(kernel.program.header, "\n"));
  const Counts counts =
      sample_counts(kernel.program, kernel.manifest, spec, typical_sizes(spec.signature), kSampledBlocks);
  if (counts.bytes_stored == 0) return text + "\nAt the typical sizes it moves nothing.\n";
  const auto per_512 = [&](int64_t count) {
    return 512.0 * static_cast<double>(count) / static_cast<double>(counts.bytes_stored);
  };
  return text + fmt::format(
                    "\nPer 512 bytes moved, from emulating a sample of the blocks:\n"
                    "  {:6.1f} warp instructions (up to 120 keep pace with memory)\n"
                    "  {:6.1f} shared-memory wavefronts (up to 48)\n"
                    "  {:6.1f} sectors loaded (16 for a plain copy)\n"
                    "  {:6.1f} sectors stored (16), {:.1f} of them in part\n",
                    per_512(counts.instructions), per_512(counts.shared_wavefronts), per_512(counts.load_sectors),
                    per_512(counts.store_sectors), per_512(counts.partial_store_sectors));
}

}  // namespace ptxdma
