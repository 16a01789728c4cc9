#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "ptxdma/errors.hpp"
#include "spec/reader.hpp"
#include "support/emulated.hpp"
#include "support/faults.hpp"
#include "support/patterns.hpp"
#include "support/specs.hpp"
#include "support/toolkit.hpp"

namespace ptxdma::testing {
namespace {

std::string with_engine(std::string_view transfer, std::string_view engine, std::string_view more = "") {
  return spec_text(transfer, {.schedule = fmt::format(R"("engine": "{}"{})", engine, more)});
}

template <class Operation>
Emulation run_without(std::string_view engine, const std::function<bool(const Operation&)>& dropped) {
  Emulated emulated(with_engine(kPatternsForEveryEngine[1], engine));
  std::erase_if(emulated.kernel.program.code, [&](const ptx::Instruction& instruction) {
    const auto* operation = std::get_if<Operation>(&instruction.operation);
    return operation != nullptr && dropped(*operation);
  });
  Buffers contents = random_buffers(emulated.spec, {}, 1);
  return emulate(emulated.kernel.program, emulated.kernel.manifest, {}, spans_of(contents));
}

TEST_CASE("the asynchronous engines move every pattern") {
  for (const auto& [engine, instruction] : {std::pair("cp.async", "cp.async.wait_all"), {"bulk", "cp.async.bulk"}}) {
    for (const char* transfer : kPatternsForEveryEngine) {
      for (const char* more :
           {R"(, "specialized": false)", R"(, "specialized": true, "stages": 2, "tiles_per_block": 3)"}) {
        const Emulated emulated(with_engine(transfer, engine, more));
        emulated.check();
        emulated.check({}, random_buffers(emulated.spec, {}, 2), {4, 12, 20});
        const std::string text = ptx::print(emulated.kernel.program, {90});
        CHECK(text.contains(instruction));
        if (!toolkit::has_ptxas()) continue;
        const toolkit::Assembly assembly = toolkit::assemble(text, 90);
        CHECK_MESSAGE((assembly.accepted && !assembly.has_warnings()), assembly.log);
      }
    }
  }
}

TEST_CASE("an engine that the target or the layout rules out is refused, with the reason") {
  CHECK_MENTIONS(refusal_of([&] { compile(read_spec(with_engine(kPatternsForEveryEngine[0], "cp.async")), {75}); }),
                 "needs sm_80 or newer, not sm_75");
  CHECK_MENTIONS(refusal_of([&] { compile(read_spec(with_engine(kPatternsForEveryEngine[0], "bulk")), {80}); }),
                 "needs sm_90 or newer, not sm_80");
  const char* odd_rows = R"({"dtype": "u8", "shape": [300, 132], "dst": "b",
                             "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": 77}}})";
  Emulated(with_engine(odd_rows, "cp.async")).check();
  CHECK_MENTIONS(refusal_of([&] { compile(read_spec(with_engine(odd_rows, "bulk")), {90}); }),
                 "a multiple of 16 bytes apart");
  CHECK_MENTIONS(refusal_of([&] { read_spec(with_engine(odd_rows, "bulk", R"(, "load_cache": "cs")")); }),
                 "\"ldg\" engine only");
}

TEST_CASE("the emulator finds each step missing from an asynchronous copy") {
  using Action = ptx::Mbarrier::Action;
  const auto without = [](Action action) {
    return run_without<ptx::Mbarrier>("bulk", [=](const ptx::Mbarrier& mbarrier) { return mbarrier.action == action; });
  };
  check_fault(run_without<ptx::AwaitCopies>("cp.async", [](auto) { return true; }), FaultKind::race,
              {"without awaiting this copy"});
  check_fault(run_without<ptx::ProxyFence>("bulk", [](auto) { return true; }), FaultKind::race,
              {"no fence.proxy.async"});
  check_fault(without(Action::init), FaultKind::barrier_misuse, {"has not initialized"});
  check_fault(without(Action::expect), FaultKind::deadlock, {"bytes more than were copied"});
  check_fault(without(Action::arrive), FaultKind::deadlock, {"has not arrived"});
}

}  // namespace
}  // namespace ptxdma::testing
