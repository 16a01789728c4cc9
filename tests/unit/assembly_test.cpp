#include <doctest/doctest.h>
#include <fmt/format.h>

#include <regex>

#include "kernel.hpp"
#include "spec/reader.hpp"
#include "support/random_spec.hpp"
#include "support/toolkit.hpp"

namespace ptxdma::testing {
namespace {

constexpr std::array kArchs{75, 80, 90, 100, 120};

toolkit::Assembly assembled(const Spec& spec, const plan::Plan& plan, int arch,
                            toolkit::Disassemble disassemble = toolkit::Disassemble::no) {
  toolkit::Assembly assembly =
      toolkit::assemble(ptx::print(compile(spec, plan, {arch}).program, {arch}), arch, disassemble);
  INFO(fmt::format("{} for sm_{}:\n{}", spec.name, arch, assembly.log));
  CHECK(assembly.accepted);
  CHECK_FALSE(assembly.has_warnings());
  return assembly;
}

/// Versions for unusual arguments may spill, so that the usual one keeps its occupancy.
bool usual_version_spills(const Spec& spec, int arch) {
  plan::Plan plan = plan_for(spec, {arch});
  if (!assembled(spec, plan, arch).spills()) return false;
  INFO(fmt::format("{} for sm_{}", spec.name, arch));
  CHECK(plan.max_registers > 0);
  plan.variants.resize(1);
  return assembled(spec, plan, arch).spills();
}

/// The disassembly's vector loads (L), shared stores (S), waits (W) and arrivals (A), in order, without repeats.
std::string outline(const std::string& disassembly) {
  const std::regex instruction(R"((LDG\.E(?:\.LTC\d+B)?\.128)|(STS\.128)|(BAR\.SYNC)|(BAR\.ARV))");
  std::string letters;
  for (std::sregex_iterator match(disassembly.begin(), disassembly.end(), instruction), end; match != end; ++match) {
    const char letter = (*match)[1].matched ? 'L' : (*match)[2].matched ? 'S' : (*match)[3].matched ? 'W' : 'A';
    if (!letters.ends_with(letter)) letters += letter;
  }
  return letters;
}

TEST_CASE("ptxas takes the shipped specs and random ones with no warning, and no spill in the usual version" *
          doctest::skip(!toolkit::has_ptxas())) {
  for (const int arch : kArchs) {
    if (!toolkit::ptxas_knows(arch)) continue;
    for (const auto& file : spec_files()) {
      CAPTURE(file);
      CHECK_FALSE(usual_version_spills(read_spec_file(file), arch));
    }
    // The planner only estimates the registers that ptxas will need.
    int spilling = 0;
    for (int seed = 20 * arch; seed < 20 * arch + 20; ++seed) {
      CAPTURE(seed);
      spilling +=
          usual_version_spills(read_spec(random_spec(seed, {.random_schedule = false, .most_bytes = 1 << 28})), arch)
              ? 1
              : 0;
    }
    CHECK(spilling <= 1);
  }
}

TEST_CASE("DMA warps load the next tile before they wait for its stage" * doctest::skip(!toolkit::has_nvdisasm())) {
  for (const char* layout :
       {R"("dtype": "f32", "shape": [4194304])", R"("dtype": "f32", "shape": [2048, 4096], "permute": [1, 0])",
        R"("dtype": "u8", "shape": [4000000, 3], "permute": [1, 0])"}) {
    const Spec spec =
        read_spec(fmt::format(R"({{"name": "k", "schedule": {{"specialized": true, "stages": 2, "tiles_per_block": 8}},
        "transfers": [{{{}, "src": {{"buffer": "a", "align": 256}}, "dst": {{"buffer": "b", "align": 256}}}}]}})",
                              layout));
    for (const int arch : kArchs) {
      if (!toolkit::ptxas_knows(arch)) continue;
      const std::string order =
          outline(assembled(spec, plan_for(spec, {arch}), arch, toolkit::Disassemble::yes).disassembly);
      INFO(fmt::format("{} on sm_{}: {}", layout, arch, order));
      // The first loads, then the loop: wait, store, arrive, and the next tile's loads before it comes round.
      CHECK(order.contains("LWSAL"));
    }
  }
}

}  // namespace
}  // namespace ptxdma::testing
