#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/cpp_names.hpp"
#include "cli/host_header.hpp"
#include "command/shell.hpp"

namespace ptxdma::testing {
namespace {

std::string compiler() {
  return fmt::format("'{}' -std=gnu++20 -Wall -Wextra -Wpedantic -I '{}/runtime/include'", CXX_COMPILER,
                     PTXDMA_SOURCE_DIR);
}

TEST_CASE("gen writes a module for each target, the same as alone and in any order") {
  const Shell sh;
  REQUIRE(sh("ptxdma gen --arch sm_90 --arch sm_75 --arch sm_90 flip.json -o a --header a.hpp &&"
             "ptxdma gen --arch sm_75 --arch sm_90 flip.json -o b --header b.hpp &&"
             "ptxdma gen --arch sm_90 flip.json -o one")
              .exit_code == 0);
  CHECK(sh("LC_ALL=C ls a | xargs").out ==
        "flip.sm_75.manifest.json flip.sm_75.ptx flip.sm_90.manifest.json flip.sm_90.ptx\n");
  CHECK(sh.read("a/flip.sm_90.ptx") == sh.read("one/flip.ptx"));
  CHECK(sh.read("a.hpp") == sh.read("b.hpp"));
  sh.refuses("ptxdma gen flip.json -o a --arch sm_80 --arch sm_70", 2, "sm_70");
  sh.refuses("ptxdma gen flip.json -o a --header nowhere/flip.hpp", 2, "nowhere/flip.hpp");
}

TEST_CASE("a launch compiles only with every field named") {
  const Shell sh;
  REQUIRE(sh("ptxdma gen flip.json -o . --header flip.hpp").exit_code == 0);
  sh.write("use.cpp", R"(
      #include "flip.hpp"
      template <class In, class Out, class N>
      constexpr bool kNamed = requires(In in, Out out, N n) { ARGUMENTS{.src = in, .dst = out, .n = n}; };
      template <class P> constexpr bool kWithoutSize = requires(P p) { ARGUMENTS{.src = p, .dst = p}; };
      template <class P> constexpr bool kWithoutBuffer = requires(P p) { ARGUMENTS{.dst = p, .n = 1}; };
      template <class P> constexpr bool kInOrder = requires(P p) { ARGUMENTS{p, p, 1}; };
      static_assert(kNamed<const char*, char*, int> && kNamed<unsigned long long, ptxdma::DevicePointer, size_t>);
      static_assert(!kNamed<char*, const char*, int> && !kNamed<char*, char*, double> && !kNamed<int, char*, int>);
      static_assert(!kWithoutSize<char*> && !kWithoutBuffer<char*> && !kInOrder<char*>);)");
  const Outcome outcome = sh(compiler() + " -fsyntax-only -DARGUMENTS=ptxdma::kernels::flip::Arguments use.cpp");
  CHECK_MESSAGE(outcome.exit_code == 0, outcome.err);
}

TEST_CASE("names that mean something in C++ are changed, and stay distinct") {
  const auto names = cli::cpp_names({"new", "new_", "errno", "_Pragma", "__LINE__", "x__LINE__", "_x", "an"});
  CHECK(fmt::format("{}", fmt::join(names, " ")) == "new__ new_ errno_ x_Pragma x__LINE___ x__LINE__ _x an");
}

TEST_CASE("a header survives keywords, macros and its own names in the spec") {
  const Shell sh;
  sh.write("odd.json", R"({"name": "class", "description": "*/ #error )\"", "sizes": {"N": 4, "__FILE__": 1, "std": 1,
      "Arguments": 1, "Kernel": 1, "arguments": 1, "by_name": 1, "defined": 1, "linux": 1, "ptxdma": 1, "value": 1},
      "transfers": [{"dtype": "u8", "shape": ["N"], "src": "new", "dst": "EINVAL"}]})");
  sh.write("use.cpp", R"(
      #include <cerrno>
      #define N 7
      #include "odd.hpp"
      static_assert(N == 7 && EINVAL != 0);
      static_assert(sizeof(ptxdma::kernels::class_::Arguments::new_) == 8);)");
  const Outcome outcome = sh("ptxdma gen odd.json -o . --header odd.hpp && " + compiler() +
                             " -Wno-overlength-strings -Werror -fsyntax-only use.cpp");
  CHECK_MESSAGE(outcome.exit_code == 0, outcome.err);
}

TEST_CASE("embedded text comes back byte for byte") {
  const Shell sh;
  const std::string text = std::string(
                               "\"; )\" \\\n?\?/\n\n\t\xff"
                               "7 */") +
                           '\0' + "1";
  Manifest manifest{.entry = "k"};
  manifest.signature.buffers.push_back({"x"});
  sh.write("k.hpp", cli::host_header({{text, manifest}}));
  sh.write("print.cpp", R"(
      #include <cstdio>
      #include "k.hpp"
      int main() { for (const char c : ptxdma::kernels::k::kModules[0].ptx) std::putchar(c); })");
  const Outcome outcome = sh(compiler() + " -trigraphs print.cpp -o print && ./print");
  CHECK_MESSAGE(outcome.out == text, outcome.err);
}

}  // namespace
}  // namespace ptxdma::testing
