#include "ptx/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ptxdma/errors.hpp"

namespace ptxdma::ptx {
namespace {

struct Limits {
  int arch;
  int first_ptx_version;
  int shared_kib_per_block;
};

constexpr std::array kTargets{
    Limits{75, 63, 64},   Limits{80, 70, 163}, Limits{86, 71, 99},   Limits{87, 74, 163},
    Limits{89, 78, 99},   Limits{90, 78, 227}, Limits{100, 86, 227}, Limits{103, 88, 227},
    Limits{110, 90, 227}, Limits{120, 87, 99}, Limits{121, 88, 99},
};

const Limits& limits_of(Target target) {
  const auto found = std::ranges::find(kTargets, target.arch, &Limits::arch);
  if (found == kTargets.end()) throw InternalError(fmt::format("sm_{} is not a known target", target.arch));
  return *found;
}

}  // namespace

Target Target::parse(std::string_view name) {
  std::string known;
  for (Target target : all()) {
    const std::string spelling = fmt::format("sm_{}", target.arch);
    if (name == spelling) return target;
    known.append(known.empty() ? "" : ", ").append(spelling);
  }
  throw InputError(fmt::format("\"{}\" is not a known target; use one of {} (PTX for a target also runs on newer GPUs)",
                               name, known));
}

Target Target::for_device(int major, int minor) {
  const auto newer = std::ranges::upper_bound(kTargets, major * 10 + minor, {}, &Limits::arch);
  if (newer == kTargets.begin()) {
    throw RunError(fmt::format("the GPU has compute capability {}.{}, and ptxdma needs 7.5 or newer", major, minor));
  }
  return {std::prev(newer)->arch};
}

std::vector<Target> Target::all() {
  std::vector<Target> targets(kTargets.size());
  std::ranges::transform(kTargets, targets.begin(), [](const Limits& limits) { return Target{limits.arch}; });
  return targets;
}

int Target::max_shared_bytes() const { return limits_of(*this).shared_kib_per_block * 1024; }

int Target::first_ptx_version() const { return limits_of(*this).first_ptx_version; }

}  // namespace ptxdma::ptx
