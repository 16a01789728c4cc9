#include "ptxdma/manifest.hpp"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "ptxdma/errors.hpp"
#include "spec/reader.hpp"
#include "support/messages.hpp"

namespace ptxdma::testing {
namespace {

using nlohmann::json;

/// Format 1 as released, with no field at its default. Every later version must read it.
constexpr std::string_view kFormatOne = R"({
  "format": 1,
  "entry": "paged",
  "arch": 90,
  "ptx_version": 78,
  "shared_bytes": 4096,
  "block": [128,1,1],
  "grid_shares": [
    {"axes":[{"extent":"n","tile":8},{"extent":100,"tile":64}],"tiles_per_block":3}
  ],
  "params": [
    {"kind":"buffer","name":"pages","align":4,"read":true,"written":false},
    {"kind":"buffer","name":"out","align":16,"read":false,"written":true},
    {"kind":"size","name":"n","typical":64,"min":2,"max":4096,"multiple_of":2}
  ],
  "requirements": [
    {"value":"-n + 5000","message":"the box leaves its array","unless_zero":["n"]}
  ],
  "footprints": [
    {"path":"transfers[0].dst","buffer":"out","written":true,"element_bytes":2,"offset":"2 * n","axes":[{"extent":"n","stride":-200,"indexed":true,"start":5,"block":16}],"unless_zero":["n",100],"span_only":true}
  ],
  "index_sites": [
    {"path":"transfers[0].src.index","buffer":"pages","extent":"4 * n","signed":false,"block":16}
  ]
}
)";

Manifest constant_manifest() {
  const Spec spec = read_spec(R"({"name": "k", "transfers": [{"dtype": "f32", "shape": [10, 4], "dst": "dst",
      "src": {"buffer": "src", "index": {"buffer": "ids", "dtype": "i32", "extent": 7}}}]})");
  return {.entry = "k",
          .signature = spec.signature,
          .grid = {{.axes = {{10, 4}}}, {.axes = {{5, 1}}, .tiles_per_block = 2}},
          .block_threads = 64,
          .shared_bytes = 512};
}

std::string refusal(std::string_view text) {
  return refusal_of([&] { read_manifest(text); });
}

std::string refusal_with(const char* pointer, const json& value) {
  json manifest = json::parse(kFormatOne);
  manifest[json::json_pointer(pointer)] = value;
  return refusal(manifest.dump());
}

TEST_CASE("format 1 is read, and written back the same") {
  const Manifest manifest = read_manifest(kFormatOne);
  CHECK(write_manifest(manifest) == kFormatOne);
  CHECK(manifest.arch == 90);
  CHECK(manifest.signature.sizes.at(0).multiple_of == 2);
  CHECK(manifest.signature.footprints.at(0).axes.at(0).start.constant() == 5);
  CHECK(grid_blocks(manifest, {{"n", 34}}) == 4);
}

TEST_CASE("without sizes, a manifest spells out the launch") {
  const std::string text = write_manifest(constant_manifest());
  const json manifest = json::parse(text);
  CHECK(manifest["entry"] == "k");
  CHECK(manifest["grid"] == json{6, 1, 1});
  CHECK(manifest["block"] == json{64, 1, 1});
  CHECK(manifest["shared_bytes"] == 512);
  json names;
  for (const json& param : manifest["params"]) names.push_back(param["name"]);
  CHECK(names == json{"src", "ids", "dst"});
  CHECK(write_manifest(read_manifest(text)) == text);
}

TEST_CASE("a damaged manifest is refused with its path") {
  CHECK_MENTIONS(refusal(""), "not JSON");
  CHECK_MENTIONS(refusal("[]"), "is not an object");
  CHECK_MENTIONS(refusal(std::string(100000, '[')), "nested deeper");
  CHECK_MENTIONS(refusal(R"({"format": 1, "format": 1})"), "appears twice");
  CHECK_MENTIONS(refusal(R"({"format": 1})"), R"("entry" is missing)");
  CHECK_MENTIONS(refusal(R"({"format": 2, "novelty": 0})"), "format 2 is newer than this runtime");
  CHECK_MENTIONS(refusal_with("/grid", {1, 1, 1}), R"("grid" does not belong)");
  CHECK_MENTIONS(refusal_with("/entry", 7), "$.entry: 7 is not a string");
  CHECK_MENTIONS(refusal_with("/shared_bytes", -1), "$.shared_bytes: -1 is not an integer from 0");
  CHECK_MENTIONS(refusal_with("/shared_bytes", 2.5), "$.shared_bytes: 2.5 is not an integer");
  CHECK_MENTIONS(refusal_with("/shared_bytes", (uint64_t{1} << 32) + 1), "$.shared_bytes");
  CHECK_MENTIONS(refusal_with("/footprints/0/offset", UINT64_MAX), "$.footprints[0].offset");
  CHECK_MENTIONS(refusal_with("/block", {64, 2, 1}), "$.block: [64,2,1] is not of the form");
  CHECK_MENTIONS(refusal_with("/block/0", 2048), "$.block[0]");
  CHECK_MENTIONS(refusal_with("/grid_shares/0/axes/0/tile", 0), "$.grid_shares[0].axes[0].tile");
  CHECK_MENTIONS(refusal_with("/grid_shares/0/axes/0/extent", "m"), "size 'm' is not in params");
  CHECK_MENTIONS(refusal_with("/grid_shares/0/axes/0/extent", "n +"), "$.grid_shares[0].axes[0].extent");
  CHECK_MENTIONS(refusal_with("/params/0/kind", "texture"), "$.params[0].kind");
  CHECK_MENTIONS(refusal_with("/params/0/align", 12), "a power of two");
  CHECK_MENTIONS(refusal_with("/params/0/read", 1), "true or false");
  CHECK_MENTIONS(refusal_with("/params/2/name", "out"), "is not unique");
  CHECK_MENTIONS(refusal_with("/params/3", {{"kind", "buffer"}}), "buffers must come before sizes");
  CHECK_MENTIONS(refusal_with("/footprints/0/buffer", "x"), "$.footprints[0].buffer: buffer 'x' is not in params");
  CHECK_MENTIONS(refusal_with("/index_sites/0/colour", 1), R"($.index_sites[0]: key "colour")");
}

TEST_CASE("a grid has at least one block and at most 2^31 - 1") {
  const Polynomial n = Polynomial::size("n");
  const Polynomial m = Polynomial::size("m");
  const Manifest manifest{.entry = "k", .grid = {{.axes = {{n, 1}, {n, 1}, {m, 1}}}, {.axes = {{m, 1}}}}};
  const auto blocks = [&](int64_t n_value, int64_t m_value) {
    return grid_blocks(manifest, {{"n", n_value}, {"m", m_value}});
  };
  CHECK(blocks(3, 2) == 20);
  CHECK(blocks(kLargestValue, 0) == 1);
  CHECK(blocks(0, INT32_MAX) == INT32_MAX);
  CHECK_MENTIONS(refusal_of([&] { blocks(1, 1 << 30); }), "that a grid holds");
  CHECK_MENTIONS(refusal_of([&] { blocks(kLargestValue, 1); }), "that a grid holds");
}

}  // namespace
}  // namespace ptxdma::testing
