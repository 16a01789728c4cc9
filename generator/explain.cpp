#include "explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "advice.hpp"
#include "ptxdma/arguments.hpp"
#include "spec/useful_bytes.hpp"

namespace ptxdma {
namespace {

std::string costs(const Forecast& forecast) {
  const Counts& counts = forecast.counts;
  return fmt::format(
      "\nPer 512 bytes moved, from emulating a sample of the blocks:\n"
      "  {:6.1f} warp instructions (up to 120 keep pace with memory)\n"
      "  {:6.1f} shared-memory wavefronts (up to 48)\n"
      "  {:6.1f} sectors loaded (16 for a plain copy)\n"
      "  {:6.1f} sectors stored (16), {:.1f} of them in part\n",
      forecast.per_512_bytes(counts.instructions), forecast.per_512_bytes(counts.shared_wavefronts),
      forecast.per_512_bytes(counts.load_sectors), forecast.per_512_bytes(counts.store_sectors),
      forecast.per_512_bytes(counts.partial_store_sectors));
}

std::string outlook(const Spec& spec, const plan::Plan& plan, const Forecast& forecast) {
  constexpr int64_t kL2Bytes = 50 << 20;
  constexpr std::array kBounds{"DRAM", "partial sectors", "shared memory", "instructions"};
  std::string text = fmt::format(
      "\nPredicted for an H200, as percent of a plain copy's speed:\n"
      "  {:6.0f} is the limit that the memory sets\n"
      "  {:6.0f} for this kernel, bound by {}\n",
      100 * forecast.limit, 100 * forecast.speed, kBounds.at(static_cast<size_t>(forecast.bound)));
  if (useful_bytes(spec, typical_sizes(spec.signature)) < kL2Bytes)
    text += "That is for larger arrays. At the typical sizes, the launch and the L2 cache count for more.\n";
  for (const std::string& sentence : advice(spec, plan, forecast)) text += fmt::format("Advice: {}\n", sentence);
  return text;
}

}  // namespace

std::string explain(const Spec& spec, ptx::Target target) {
  const plan::Plan plan = plan_for(spec, target);
  const Kernel kernel = compile(spec, plan, target);
  const std::string header = fmt::format("{}\n", fmt::join(kernel.program.header, "\n"));
  const std::optional<Forecast> expected = forecast(spec, plan, kernel);
  if (!expected) return header + "\nAt the typical sizes it moves nothing.\n";
  return header + costs(*expected) + outlook(spec, plan, *expected);
}

}  // namespace ptxdma
