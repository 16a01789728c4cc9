#include <fmt/format.h>

#include "feed/header.hpp"
#include "feed/inline_ptx.hpp"
#include "feeds/cases.hpp"
#include "support/messages.hpp"
#include "support/toolkit.hpp"

namespace ptxdma::testing {
namespace {

bool can_compile() { return feed::has_nvrtc() && toolkit::has_nvdisasm(); }

toolkit::Assembly assembled(const Planned& planned, const feed::SourceFile& source, ptx::Target target = kHopper) {
  const feed::UserModule module = feed::compile_module(planned.spec, planned.plan, source, target);
  CHECK_MENTIONS(module.ptx, ".entry " + planned.spec.name + "(");
  CHECK(write_manifest(read_manifest(write_manifest(module.manifest))) == write_manifest(module.manifest));
  toolkit::Assembly assembly = toolkit::assemble(module.ptx, target.arch, toolkit::Disassemble::yes);
  REQUIRE_MESSAGE(assembly.accepted, assembly.log);
  CHECK_MESSAGE(!assembly.spills(), assembly.log);
  return assembly;
}

TEST_CASE("a buffer that the kernel writes is loaded without .nc") {
  const Planned saxpy(read_file(kProjectRoot / "specs/feeds/saxpy.json"));
  const auto loads_of = [&](int feed) {
    return feed::inline_ptx(saxpy.spec, saxpy.plan, saxpy.plan.feeds[feed], feed::Phase::start);
  };
  CHECK_MENTIONS(loads_of(0), "ld.global.nc.v4");
  CHECK_MENTIONS(loads_of(1), "ld.global.v4");
  CHECK(loads_of(1).find(".nc") == std::string::npos);
}

TEST_CASE("the examples compile to wide accesses and few barriers" * doctest::skip(!can_compile())) {
  for (const auto& file : spec_files("specs/feeds")) {
    CAPTURE(file);
    const Planned planned(read_file(file));
    const toolkit::Assembly assembly = assembled(planned, feed::read_source_file(planned.spec, file));
    CHECK_MENTIONS(assembly.disassembly, "STS.128");
    CHECK_MENTIONS(assembly.log, fmt::format("used {} barriers", planned.plan.barriers + 1));
  }
}

TEST_CASE("the verbs and the loop compile with each engine" * doctest::skip(!can_compile())) {
  // The indirect pattern, with a group of DMA warps per stage.
  constexpr int kCase = 15;
  CHECK_MENTIONS(assembled(Planned(load_cases("ldg")[kCase], {75}), relay_source(), {75}).disassembly, "LDG.E.128");
  CHECK_MENTIONS(assembled(Planned(load_cases("cp.async")[kCase]), relay_source()).disassembly, "LDGSTS");
  CHECK_MENTIONS(assembled(Planned(load_cases("bulk")[kCase]), relay_source()).disassembly, "UBLKCP");
  CHECK_MENTIONS(assembled(Planned(store_cases().back()), relay_source()).disassembly, "STG.E.128");
}

TEST_CASE("names may be keywords and macros, and mistakes show their line" * doctest::skip(!can_compile())) {
  const Planned planned(
      R"({"name": "int", "sizes": {"NULL": 9}, "loop": {"grid": ["for"]}, "kernel": {"source": "k.cu"},
      "transfers": [{"name": "class", "dtype": "u8", "shape": ["NULL"], "axes": ["for"], "src": "shared",
                     "dst": "__CUDACC__", "tile": [64]}]})");
  const std::string source = R"(#include "int.cuh"
      __device__ void int_block(const int_feeds::Arguments& arguments) {
        int_feeds::Loop::run(arguments, [](const auto& step) { step.class_tile(threadIdx.x % 64) = 1; });
      })";
  CHECK_MENTIONS(assembled(planned, {"k.cu", source}).disassembly, "STG");
  CHECK_MENTIONS(refusal_of([&] { assembled(planned, {"k.cu", source + "\nnonsense"}); }), "kernel.source", "k.cu(5)");
}

TEST_CASE("two headers share a kernel under nvcc" * doctest::skip(!toolkit::find_on_path("nvcc"))) {
  const Scratch scratch;
  for (const std::string name : {"saxpy", "embedding_bag"}) {
    const Planned planned(read_file(kProjectRoot / "specs/feeds" / (name + ".json")));
    scratch.write(name + ".cuh", feed::write_header(planned.spec, planned.plan, kHopper));
  }
  std::string log;
  const std::string command = fmt::format(
      "nvcc -std=c++17 -arch=sm_90 -Werror all-warnings -c -I {0} -o {0}/both.o {1}",
      toolkit::shell_word(scratch.path()), toolkit::shell_word(kProjectRoot / "tests/feeds/two_headers.cu"));
  CHECK_MESSAGE(toolkit::run(command, log), log);
}

}  // namespace
}  // namespace ptxdma::testing
