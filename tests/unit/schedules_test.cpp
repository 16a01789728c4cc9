#include <doctest/doctest.h>
#include <fmt/format.h>

#include "ptxdma/errors.hpp"
#include "spec/reader.hpp"
#include "support/emulated.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

std::string ptx_of(std::string_view text) { return ptx::print(compile(read_spec(text), {90}).program, {90}); }

constexpr std::string_view kTranspose =
    R"({"dtype": "f16", "shape": [3001, 4003], "src": "a", "dst": "b", "permute": [1, 0]})";

TEST_CASE("a block moves any number of tiles around its number of stages") {
  // Each of the n slices is one tile.
  const std::string_view slices = R"({"dtype": "u8", "shape": ["n", 31, 29], "permute": [0, 2, 1],
      "src": {"buffer": "a", "strides": [1000, 29, 1]}, "dst": "b"})";
  for (const bool specialized : {false, true}) {
    for (int stages = 1; stages <= 4; ++stages) {
      const Emulated emulated(spec_text(
          slices, {.sizes = R"("n": 1)",
                   .schedule = fmt::format(R"("specialized": {}, "dma_warps": 2, "stages": {}, "tiles_per_block": {})",
                                           specialized, stages, 2 * stages + 1)}));
      for (int64_t tiles = 0; tiles <= 2 * stages + 2; ++tiles) {
        const SizeValues sizes{{"n", tiles}};
        CHECK(grid_blocks(emulated.kernel.manifest, sizes) == (tiles > 2 * stages + 1 ? 2 : 1));
        emulated.check(sizes, random_buffers(emulated.spec, sizes, tiles));
        emulated.check(sizes, random_buffers(emulated.spec, sizes, tiles), {3, 21});
      }
    }
  }
}

TEST_CASE("the specialized schedule hands tiles over through named barriers") {
  const std::string text = ptx_of(spec_text(kTranspose, {.schedule = R"("engine": "ldg", "specialized": true)"}));
  for (const char* instruction : {"ld.global.nc", "st.shared", "bar.arrive", "bar.sync"})
    CHECK(text.contains(instruction));
  CHECK(ptx_of(spec_text(kTranspose, {.schedule = R"("specialized": false)"})).find("bar.arrive") == std::string::npos);
}

TEST_CASE("every schedule key shapes the kernel") {
  const auto manifest = [](std::string_view schedule) {
    return compile(read_spec(spec_text(kTranspose, {.schedule = schedule})), {90}).manifest;
  };
  CHECK(manifest(R"("specialized": false, "dma_warps": 3)").block_threads == 96);
  CHECK(manifest(R"("dma_warps": 3, "consumer_warps": 2)").block_threads == 160);
  CHECK(manifest(R"("dma_warps": 4, "bytes_per_thread": 128)").shared_bytes >
        2 * manifest(R"("dma_warps": 4, "bytes_per_thread": 32)").shared_bytes);
  CHECK(manifest(R"("stages": 3, "bytes_per_thread": 32)").shared_bytes ==
        3 * manifest(R"("stages": 1, "bytes_per_thread": 32)").shared_bytes);
  CHECK(manifest(R"("tiles_per_block": 5)").grid.front().tiles_per_block == 5);
  CHECK(ptx_of(spec_text(kTranspose, {.schedule = R"("load_cache": "no_allocate")"})).find("L1::no_allocate") !=
        std::string::npos);
  CHECK(ptx_of(spec_text(kTranspose, {.schedule = R"("store_cache": "cs")"})).find("st.global.cs") !=
        std::string::npos);
}

TEST_CASE("a schedule that overfills shared memory is refused with the figures") {
  const Spec spec =
      read_spec(spec_text(kTranspose, {.schedule = R"("dma_warps": 8, "bytes_per_thread": 128, "stages": 3)"}));
  CHECK_THROWS_WITH_AS(compile(spec, {75}),
                       doctest::Contains("need 98304 bytes of shared memory, and a block on sm_75 has"), InputError);
  CHECK(compile(spec, {90}).manifest.shared_bytes > 65536);
}

TEST_CASE("the order of a spec's keys does not change the PTX") {
  CHECK(ptx_of(R"({"name": "k", "sizes": {"m": 70, "n": 900},
                   "transfers": [{"dtype": "u8", "shape": ["n", "m"], "src": "a", "dst": "b", "permute": [1, 0]}]})") ==
        ptx_of(R"({"transfers": [{"permute": [1, 0], "dst": "b", "src": "a", "shape": ["n", "m"], "dtype": "u8"}],
                   "sizes": {"n": 900, "m": 70}, "name": "k"})"));
}

}  // namespace
}  // namespace ptxdma::testing
