#include <fmt/ranges.h>

#include <algorithm>

#include <doctest/doctest.h>
#include "ptxdma/arguments.hpp"
#include "spec/reference.hpp"
#include "support/emulated.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

std::string layout_of(const View& view) {
  std::vector<std::string> strides;
  for (const Polynomial& stride : view.strides) strides.push_back(stride.str());
  return fmt::format("[{}] + {}", fmt::join(strides, ", "), view.offset.str());
}

TEST_CASE("every spelling of a view ends as strides and an offset") {
  const auto source = [](std::string_view keys) {
    return spec_of(
               fmt::format(R"({{"dtype": "f32", "shape": [2, "n"], "dst": "y", "src": {{"buffer": "x"{}}}}})", keys),
               {.sizes = R"("n": 3)"})
        .transfers[0]
        .src;
  };
  CHECK(layout_of(source("")) == "[n, 1] + 0");
  CHECK(layout_of(source(R"(, "strides": [0, -1], "offset": "n - 1")")) == "[0, -1] + n - 1");
  CHECK(layout_of(source(R"(, "array": [9, "n + 6"], "start": [5, 3], "step": [-2, 1])")) ==
        "[-2 * n - 12, 1] + 5 * n + 33");
  CHECK(layout_of(source(R"(, "index": {"buffer": "i", "dtype": "u32", "axis": 1, "extent": 50})")) == "[50, 1] + 0");
  CHECK(source(R"(, "array": [9, 7], "start": [2, 0], "index": {"buffer": "i", "dtype": "i64"})").index->extent == 7);

  const Spec padded = spec_of(R"({"dtype": "u8", "shape": [2, 3, 4], "src": "x", "dst": "y", "permute": [2, 0, 1],
      "halo": {"radius": [1, [0, 2], 0]}})");
  CHECK(layout_of(padded.transfers[0].dst) == "[20, 5, 1] + 0");
}

TEST_CASE("parameters are the buffers by first use, then the sizes by name") {
  const Spec spec = spec_of(R"({"dtype": "u16", "shape": ["z"],
      "dst": {"buffer": "b", "index": {"buffer": "a", "dtype": "i64", "extent": "k"}},
      "src": {"buffer": "d", "index": {"buffer": "c", "dtype": "u32", "extent": 9, "out_of_range": "zero"}}},
      {"dtype": "c128", "shape": [1], "src": "d", "dst": {"buffer": "e", "align": 64}})",
                            {.sizes = R"("z": 4, "k": 5)"});
  std::string parameters;
  for (const BufferParam& buffer : spec.signature.buffers) {
    parameters +=
        fmt::format("{}:{}{}{} ", buffer.name, buffer.align, buffer.read ? "r" : "", buffer.written ? "w" : "");
  }
  for (const SizeParam& size : spec.signature.sizes) parameters += size.name;
  CHECK(parameters == "d:16r c:4r b:2w a:8r e:64w kz");
  REQUIRE(spec.signature.index_sites.size() == 1);
  CHECK(spec.signature.index_sites[0].path == "transfers[0].dst.index");
}

TEST_CASE("a byte-order mark, CRLF, comments and whole floats read like clean text") {
  const Spec spec = read_spec(
      "\xEF\xBB\xBF// a copy\r\n{\"$schema\": \"s\", \"name\": \"k\", /* one */\r\n\"transfers\": [{\"dtype\": \"u8\", "
      "\"description\": \"caf\xC3\xA9\", \"shape\": [10.0, 1e3, \"7\"], \"src\": \"x\", \"dst\": \"y\"}]}\r\n");
  CHECK((spec.transfers[0].shape == std::vector<Polynomial>{10, 1000, 7}));
}

TEST_CASE("a halo's constant becomes the dtype's bits") {
  const std::array<std::string_view, 3> cases[] = {
      {"bool", "true", "01"},
      {"u8", "255.0", "ff"},
      {"i16", "-32768", "0080"},
      {"f8", "\"0x7E\"", "7e"},
      {"u64", "18446744073709551615", "ffffffffffffffff"},
      {"i64", "9007199254740993", "0100000000002000"},
      {"f16", "65519", "ff7b"},
      {"f16", "2049", "0068"},  // a tie, down to even
      {"f16", "2051", "0268"},  // a tie, up to even
      {"f16", "2047.9", "0068"},
      {"f16", "6e-8", "0100"},
      {"f16", "-0.0", "0080"},
      {"bf16", "0.1", "cd3d"},
      {"bf16", "\"0x7fc0\"", "c07f"},
      {"f32", "-0.1", "cdccccbd"},
      {"f64", "0.1", "9a9999999999b93f"},
      {"c64", "1", "0000803f00000000"},
      {"c128", "\"0xf00000000000000000000000000000a1\"", "a10000000000000000000000000000f0"},
  };
  for (const auto& [dtype, value, bytes] : cases) {
    const Spec spec = spec_of(fmt::format(
        R"({{"dtype": "{}", "shape": [1], "src": "x", "dst": "y", "halo": {{"radius": [1], "value": {}}}}})", dtype,
        value));
    std::string repeated;
    while (repeated.size() < 32) repeated += bytes;
    CHECK(fmt::format("{:02x}", fmt::join(spec.transfers[0].halo.value, "")) == repeated);
  }
}

TEST_CASE("schedule keys reach their fields") {
  const Schedule schedule =
      read_spec(R"({"name": "k", "transfers": [{"dtype": "u8", "shape": [1], "src": "x", "dst": "y"}],
      "schedule": {"engine": "ldg", "specialized": true, "dma_warps": 30, "consumer_warps": 2, "bytes_per_thread": 48,
                   "stages": 7, "tiles_per_block": 5, "load_cache": "l2_256", "store_cache": "default"}})")
          .schedule;
  CHECK((schedule.engine == Engine::ldg));
  CHECK((schedule.specialized == true));
  CHECK((schedule.dma_warps == 30));
  CHECK((schedule.consumer_warps == 2));
  CHECK((schedule.bytes_per_thread == 48));
  CHECK((schedule.stages == 7));
  CHECK((schedule.tiles_per_block == 5));
  CHECK((schedule.load_cache == LoadCache::l2_256));
  CHECK((schedule.store_cache == StoreCache::standard));
}

TEST_CASE("each ready spec is named after its file, and its random indices are sound") {
  for (const auto& file : spec_files()) {
    const Spec spec = read_spec_file(file);
    CAPTURE(spec.name);
    CHECK(spec.name == file.stem().string());
    if (std::ranges::none_of(spec.transfers, [](const Transfer& t) { return t.src.index || t.dst.index; })) continue;
    const SizeValues sizes = typical_sizes(spec.signature);
    auto buffers = random_buffers(spec, sizes, 1);
    const IndexAudit audit = audit_indices(spec, sizes, HostBuffers(buffers.begin(), buffers.end()));
    CHECK(audit.errors.empty());
    CHECK(audit.collisions.empty());
  }
}

TEST_CASE("the manual's examples run, and match the reference") {
  const std::string text = read_file(kProjectRoot / "docs/spec.md");
  const std::string_view opening = "```json";
  int count = 0;
  for (size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at), ++count) {
    at += opening.size();
    Emulated(text.substr(at, text.find("```", at) - at)).check();
  }
  CHECK(count >= 5);
}

}  // namespace
}  // namespace ptxdma::testing
