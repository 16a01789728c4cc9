#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "arithmetic.hpp"
#include "gpu/harness.hpp"
#include "spec/reader.hpp"
#include "support/patterns.hpp"
#include "support/random_spec.hpp"
#include "support/scratch.hpp"

namespace ptxdma::testing {
namespace {

void check_under_every_schedule(std::initializer_list<const char*> transfers) {
  for (const char* transfer : transfers) {
    for (const std::string& schedule : schedules()) check_on_gpu(spec_text(transfer, {.schedule = schedule}));
  }
}

TEST_CASE("copies and slices") {
  check_under_every_schedule({
      R"({"dtype": "u8", "shape": [1], "src": "a", "dst": "b"})",
      R"({"dtype": "f32", "shape": [32768], "src": {"buffer": "a", "align": 16}, "dst": {"buffer": "b", "align": 1024}})",
      R"({"dtype": "u8", "shape": [100003], "src": {"buffer": "a", "offset": 1}, "dst": "b"})",
      R"({"dtype": "f32", "shape": [98, 130], "src": {"buffer": "a", "array": [100, 132], "start": [1, 1]}, "dst": "b"})",
      R"({"dtype": "u8", "shape": [9001, 3], "src": {"buffer": "a", "array": [9001, 4]}, "dst": "b"})",
      R"({"dtype": "f16", "shape": [61, 300], "dst": "b",
          "src": {"buffer": "a", "array": [61, 300], "start": [0, 299], "step": [1, -1]}})",
      R"({"dtype": "c128", "shape": [40, 77], "src": {"buffer": "a", "strides": [0, 1]}, "dst": "b"})",
      R"({"dtype": "u16", "shape": [5000], "src": "a", "dst": {"buffer": "b", "strides": [3]}})",
  });
}

TEST_CASE("random specs") {
  for (uint64_t seed = 0; seed < 60; ++seed) check_on_gpu(random_spec(seed));
}

TEST_CASE("the asynchronous engines") {
  for (const auto& [engine, first_arch] : {std::pair("cp.async", 80), {"bulk", 90}}) {
    for (const char* transfer : kPatternsForEveryEngine) {
      for (const std::string& schedule : schedules()) {
        if (gpu().arch() >= first_arch)
          check_on_gpu(spec_text(transfer, {.schedule = fmt::format(R"("engine": "{}", {})", engine, schedule)}));
      }
    }
  }
}

TEST_CASE("permutations") {
  check_under_every_schedule({
      R"({"dtype": "f32", "shape": [256, 192], "src": "a", "dst": "b", "permute": [1, 0]})",
      R"({"dtype": "u8", "shape": [384, 256], "src": "a", "dst": "b", "permute": [1, 0]})",
      R"({"dtype": "bf16", "shape": [257, 331], "src": "a", "dst": "b", "permute": [1, 0]})",
      R"({"dtype": "u8", "shape": [151, 173, 3], "src": "a", "dst": "b", "permute": [1, 0, 2]})",
      R"({"dtype": "u8", "shape": [2, 90, 160, 3], "src": "a", "dst": "b", "permute": [0, 3, 1, 2]})",
      R"({"dtype": "u8", "shape": [2, 3, 90, 160], "src": "a", "dst": "b", "permute": [0, 2, 3, 1]})",
      R"({"dtype": "f16", "shape": [3, 7, 7, 320], "src": "a", "dst": "b", "permute": [0, 3, 1, 2]})",
      R"({"dtype": "u8", "shape": [53, 59, 3, 3, 3], "src": "a", "dst": "b", "permute": [1, 0, 2, 4, 3]})",
      R"({"dtype": "f64", "shape": [5, 4, 3, 4, 6, 7], "src": "a", "dst": "b", "permute": [5, 2, 0, 4, 1, 3]})",
  });
}

TEST_CASE("gathers and scatters") {
  check_under_every_schedule({
      R"({"dtype": "u8", "shape": [700, 132], "dst": "b",
          "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i64", "extent": 900}}})",
      R"({"dtype": "f32", "shape": [30, 500], "dst": "b",
          "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "u32", "extent": 333, "axis": 1}}})",
      R"({"dtype": "f16", "shape": [100, 4, 40], "dst": "b", "permute": [1, 0, 2],
          "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": 320, "block": 16, "start": 5}}})",
      R"({"dtype": "f64", "shape": [400, 9],
          "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": 500}},
          "dst": {"buffer": "b", "index": {"buffer": "j", "dtype": "i64", "extent": 450}}})",
  });
}

TEST_CASE("gathers among short cells") {
  for (const char* policy : {"error", "zero"}) {
    for (const std::string& transfer : gathers_among_short_cells(policy)) check_on_gpu(spec_text(transfer));
  }
}

TEST_CASE("splits into planes of odd length") {
  for (const char* transfer : kSplitsIntoOddPlanes) check_on_gpu(spec_text(transfer));
}

TEST_CASE("halos") {
  for (const char* boundary : {"constant", "edge", "reflect", "symmetric", "wrap"}) {
    const std::string transfer = fmt::format(
        R"({{"dtype": "u8", "shape": [70, 90, 3], "src": "a", "dst": "b",
            "halo": {{"radius": [[2, 1], 3, [0, 4]], "boundary": "{}"}}}})",
        boundary);
    check_under_every_schedule({transfer.c_str()});
  }
  check_under_every_schedule({
      R"({"dtype": "f32", "shape": [20, 30, 40], "src": "a", "dst": "b",
          "halo": {"radius": [1, 2, 1], "value": 1.5, "corners": false}})",
      R"({"dtype": "f64", "shape": [50, 60], "src": {"buffer": "a", "array": [54, 64], "start": [2, 2]}, "dst": "b",
          "halo": {"radius": [2, 2], "boundary": "memory", "interior": false}})",
      R"({"dtype": "u8", "shape": [999, 7, 7, 3], "src": "a", "dst": "b", "halo": {"radius": [0, 2, 2, 0], "value": 9}})",
      R"({"dtype": "u8", "shape": [3, 40001], "src": {"buffer": "a", "strides": [1, 0]}, "dst": "b",
          "halo": {"radius": [1, [9, 4]], "value": 77}})",
  });
}

TEST_CASE("cache hints") {
  const char* transfer = R"({"dtype": "u16", "shape": [99, 201], "src": "a", "dst": "b", "permute": [1, 0]})";
  check_on_gpu(spec_text(transfer, {.schedule = R"("load_cache": "cg", "store_cache": "cs")"}));
  check_on_gpu(spec_text(transfer, {.schedule = R"("load_cache": "no_allocate", "store_cache": "wt")"}));
}

TEST_CASE("one module serves every size") {
  const char* transfer = R"({"dtype": "bf16", "shape": ["m", "n"], "src": "a", "dst": "b", "permute": [1, 0]})";
  for (const std::string& schedule : schedules()) {
    GpuKernel kernel(spec_text(transfer, {.sizes = R"("m": 256, "n": 256)", .schedule = schedule}));
    for (const int64_t m : {0, 1, 65, 256, 513}) {
      for (const int64_t n : {0, 3, 256}) {
        INFO(fmt::format("{} with m = {}, n = {}", schedule, m, n));
        kernel.job.sizes = {{"m", m}, {"n", n}};
        kernel.check(cli::random_contents(kernel.job));
      }
    }
  }
}

TEST_CASE("a block may use more than 48 KiB of shared memory") {
  const GpuKernel kernel(
      spec_text(R"({"dtype": "f32", "shape": [600, 500], "src": "a", "dst": "b", "permute": [1, 0]})",
                {.schedule = R"("dma_warps": 4, "bytes_per_thread": 128, "stages": 4, "tiles_per_block": 6)"}));
  CHECK(kernel.module.manifest().shared_bytes > 48 << 10);
  kernel.check(cli::random_contents(kernel.job));
}

TEST_CASE("every shipped spec, at small sizes") {
  for (const auto& file : spec_files()) {
    const std::string text = read_file(file);
    SizeValues sizes;
    for (const SizeParam& size : read_spec(text).signature.sizes) {
      sizes[size.name] = std::min(size.typical, round_up(std::max<int64_t>(size.min, 19), size.multiple_of));
    }
    check_on_gpu(text, sizes);
  }
}

TEST_CASE("every shipped spec, at its typical sizes" * doctest::test_suite("large")) {
  for (const auto& file : spec_files()) check_on_gpu(read_file(file));
}

/// Each cell is its row's random byte xor its column's, so that any band of either matrix can be made alone.
TEST_CASE("a transpose of more than 2^32 bytes" * doctest::test_suite("large")) {
  constexpr size_t kRows = 65537;
  constexpr size_t kColumns = 66001;
  constexpr size_t kBandRows = 1024;
  static_assert(kRows * kColumns > size_t{1} << 32);
  const auto keys = cli::random_contents(job_of(
      spec_text(fmt::format(R"({{"dtype": "u8", "shape": [{}], "src": "a", "dst": "b"}})", kRows + kColumns))))[0];
  const auto row_keys = std::span(keys).first(kRows);
  const auto column_keys = std::span(keys).last(kColumns);
  const auto for_each_band = [&](auto outer, auto inner, const auto& visit) {
    std::vector<std::byte> band;
    for (size_t first = 0; first < outer.size(); first += kBandRows) {
      band.resize(std::min(kBandRows, outer.size() - first) * inner.size());
      for (size_t row = 0; row < band.size() / inner.size(); ++row) {
        std::ranges::transform(inner, &band[row * inner.size()],
                               [key = outer[first + row]](auto b) { return b ^ key; });
      }
      visit(first * inner.size(), band);
    }
  };

  const Stream stream;
  const DeviceBuffer src(kRows * kColumns);
  const DeviceBuffer dst(kRows * kColumns);
  for_each_band(row_keys, column_keys, [&](size_t at, const auto& band) { upload(stream, src.pointer() + at, band); });
  for (const char* schedule : {R"("specialized": true)", R"("specialized": false)"}) {
    INFO(std::string(schedule));
    const GpuKernel kernel(
        spec_text(fmt::format(R"({{"dtype": "u8", "shape": [{}, {}], "src": "a", "dst": "b", "permute": [1, 0]}})",
                              kRows, kColumns),
                  {.schedule = schedule}));
    fill_async(stream, dst.pointer(), std::byte{0}, dst.size());
    kernel.module.launch(stream, {src.pointer(), dst.pointer()});
    kernel.module.synchronize(stream);
    std::vector<std::byte> found;
    for_each_band(column_keys, row_keys, [&](size_t at, const auto& band) {
      CAPTURE(at);
      found.resize(band.size());
      download(stream, found, dst.pointer() + at);
      REQUIRE((found == band));
    });
  }
}

}  // namespace
}  // namespace ptxdma::testing
