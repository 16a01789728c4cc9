#include "forecast.hpp"

#include <algorithm>
#include <cmath>

#include "plan/limit.hpp"
#include "ptxdma/arguments.hpp"
#include "spec/useful_bytes.hpp"

namespace ptxdma {
namespace {

constexpr int kSampledBlocks = 64;
/// What an SM gets through while a plain copy moves 512 bytes, fitted to 537 kernels on an H200.
constexpr double kInstructions = 190;
constexpr double kWavefronts = 65;
/// The time is near the largest of the units' times, since they work side by side.
constexpr double kPower = 3;

}  // namespace

std::optional<Forecast> forecast(const Spec& spec, const plan::Plan& plan, const Kernel& kernel) {
  const SizeValues sizes = typical_sizes(spec.signature);
  Forecast result{sample_counts(kernel.program, kernel.manifest, spec, sizes, kSampledBlocks)};
  if (result.counts.bytes_stored == 0) return std::nullopt;

  const plan::Accesses accesses = plan::accesses_of(spec, sizes, plan);
  double copied = 0;
  for (const plan::Pattern& pattern : accesses.writes)
    copied += 2 * pattern.stretches() * static_cast<double>(pattern.stretch);
  const plan::MemoryTime memory = plan::memory_time(accesses);
  const double issuing = copied * result.per_512_bytes(result.counts.instructions) / kInstructions;
  const double sharing = copied * result.per_512_bytes(result.counts.shared_wavefronts) / kWavefronts;

  const auto useful = static_cast<double>(useful_bytes(spec, sizes));
  result.limit = useful / memory.total();
  result.speed =
      useful /
      std::pow(std::pow(memory.total(), kPower) + std::pow(issuing, kPower) + std::pow(sharing, kPower), 1 / kPower);
  if (result.speed < 0.9 * result.limit) {
    result.bound = issuing > sharing ? Bound::instructions : Bound::shared_memory;
  } else if (memory.partial_sectors > 0.1 * memory.total()) {
    result.bound = Bound::partial_sectors;
  }
  return result;
}

std::optional<Forecast> forecast(const Spec& spec) {
  constexpr ptx::Target kHopper{90};
  const plan::Plan plan = plan_for(spec, kHopper);
  return forecast(spec, plan, compile(spec, plan, kHopper));
}

}  // namespace ptxdma
