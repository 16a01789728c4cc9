#include "command/shell.hpp"
#include "ptxdma/generator.hpp"

namespace ptxdma::testing {
namespace {

template <class Range>
std::span<std::byte> bytes_of(Range& range) {
  return std::as_writable_bytes(std::span(range));
}

TEST_CASE("the library generates what the command does") {
  const Shell sh;
  REQUIRE(sh("ptxdma gen flip.json -o . --arch sm_86").exit_code == 0);
  const GeneratedKernel kernel(sh.read("flip.json"), 86);
  CHECK(kernel.ptx() == sh.read("flip.ptx"));
  CHECK(write_manifest(kernel.manifest()) == sh.read("flip.manifest.json"));
  CHECK_MENTIONS(refusal_of([&] { GeneratedKernel(sh.read("flip.json"), 70); }), "not a known target");
  CHECK_MENTIONS(refusal_of([] { GeneratedKernel("{}"); }), "\"name\" is missing");
}

TEST_CASE("emulating checks its arguments and indices as a launch does") {
  const GeneratedKernel pick(Shell().read("pick.json"));
  std::string rows = "aabbccdd";
  std::vector<int32_t> ids{3, 0, 1};
  std::string picked(6, '.');
  const auto refusal = [&](const std::vector<std::span<std::byte>>& buffers, const SizeValues& sizes = {}) {
    return refusal_of([&] { pick.emulate(buffers, sizes); });
  };
  CHECK_MENTIONS(refusal({bytes_of(rows), bytes_of(ids)}), "takes 3 pointers");
  CHECK_MENTIONS(refusal({bytes_of(rows), bytes_of(ids), bytes_of(picked)}, {{"n", 1}}), "no size 'n'");
  CHECK_MENTIONS(refusal({bytes_of(rows), bytes_of(ids), bytes_of(picked).first(5)}), "has 5 bytes");
  CHECK_MENTIONS(refusal({bytes_of(rows), bytes_of(ids), bytes_of(ids)}), "overlap");
  CHECK(picked == "......");

  pick.emulate({bytes_of(rows), bytes_of(ids), bytes_of(picked)});
  CHECK(picked == "ddaabb");
  ids[2] = 4;
  CHECK_MENTIONS(message_of<IndexError>([&] { pick.emulate({bytes_of(rows), bytes_of(ids), bytes_of(picked)}); }),
                 "index 4 at position 2");
}

}  // namespace
}  // namespace ptxdma::testing
