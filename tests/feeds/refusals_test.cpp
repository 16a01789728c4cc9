#include <nlohmann/json.hpp>

#include "feeds/cases.hpp"
#include "spec/reader.hpp"
#include "support/messages.hpp"

namespace ptxdma::testing {
namespace {

using nlohmann::json;

constexpr const char* kSample = R"({"name": "k", "sizes": {"n": 99}, "loop": {"grid": ["y", "x"]},
  "kernel": {"source": "k.cu"}, "transfers": [
  {"name": "a", "dtype": "f32", "shape": ["n", 512], "axes": ["y", "x"], "src": "p", "dst": "shared", "tile": [8, 64]},
  {"name": "b", "dtype": "f32", "shape": ["n", 512], "axes": ["y", "x"], "src": "shared", "dst": "q", "tile": [8, 64]}]})";

/// Of the sample with a merge patch applied to the object at `place`.
std::string refusal_with(const std::string& place, const char* patch, ptx::Target target = kHopper) {
  json spec = json::parse(kSample);
  spec.at(json::json_pointer(place)).merge_patch(json::parse(patch));
  return refusal_of([&] { const Planned planned(spec.dump(), target); });
}

TEST_CASE("bad feeds are refused with the path and a remedy") {
  const auto load = [](const char* patch) { return refusal_with("/transfers/0", patch); };
  const auto store = [](const char* patch) { return refusal_with("/transfers/1", patch); };
  REQUIRE(load("{}") == kNothingThrown);
  CHECK_MENTIONS(load(R"({"dst": "r"})"), "transfers[0]", "exactly one side");
  CHECK_MENTIONS(load(R"({"name": "b"})"), "transfers[1].name", "names two feeds");
  CHECK_MENTIONS(load(R"({"name": "a;"})"), "not a C identifier");
  CHECK_MENTIONS(load(R"({"permute": [1, 1]})"), "transfers[0].permute", "not a permutation");
  CHECK_MENTIONS(load(R"({"pitch": 60})"), "transfers[0].pitch", "60 is less than the 64");
  CHECK_MENTIONS(load(R"({"halo": {"radius": [1, 1], "corners": false}})"), "halo.corners", "stale");
  CHECK_MENTIONS(load(R"({"halo": {"radius": [900, 900]}})"), "transfers[0].tile", "shared memory");
  CHECK_MENTIONS(load(R"({"src": {"buffer": "p", "index": {"buffer": "i", "dtype": "i32", "extent": 4,
                                                          "out_of_range": "skip"}}})"),
                 "index.out_of_range", "stale");
  CHECK_MENTIONS(load(R"({"schedule": {"dma_warps": 1, "bytes_per_thread": 16}})"), "2048 bytes", "add warps");
  CHECK_MENTIONS(load(R"({"schedule": {"tiles_per_block": 2}})"), "tiles_per_block", "loop.chunk");
  CHECK_MENTIONS(load(R"({"schedule": {"consumer_warps": 2}})"), "consumer_warps", "shared by all feeds");
  CHECK_MENTIONS(load(R"({"schedule": {"specialized": false}, "group_per_stage": true})"), "needs DMA warps");
  CHECK_MENTIONS(load(R"({"schedule": {"engine": "bulk"}, "pitch": 65})"), "multiples of 16 bytes");
  CHECK_MENTIONS(load(R"({"tile": [4, 64]})"), "transfers[1].axes[0]", "as many tiles");
  CHECK_MENTIONS(load(R"({"axes": ["y", "y"]})"), "names two axes");
  CHECK_MENTIONS(store(R"({"halo": {"radius": [1, 1]}})"), "transfers[1].halo", "into shared memory");
  CHECK_MENTIONS(store(R"({"schedule": {"engine": "bulk"}})"), "this feed stores");
  CHECK_MENTIONS(store(R"({"shape": ["n"], "axes": ["y"], "tile": [8]})"), "several blocks would store one tile");
}

TEST_CASE("bad loops and kernels are refused") {
  CHECK_MENTIONS(refusal_with("/loop", R"({"grid": ["y"]})"), "covers 64 cells of axis \"x\"");
  CHECK_MENTIONS(refusal_with("/loop", R"({"grid": ["y", "x", "y"]})"), "loop.grid[2]", "twice");
  CHECK_MENTIONS(refusal_with("/loop", R"({"walk": "z"})"), "loop.walk", "y, x");
  CHECK_MENTIONS(refusal_with("/loop", R"({"walk": "x"})"), "\"chunk\" is missing");
  CHECK_MENTIONS(refusal_with("/loop", R"({"chunk": 4})"), "loop.chunk", "list it in both");
  CHECK_MENTIONS(refusal_with("", R"({"loop": null})"), "transfers[0].axes", "add one");
  CHECK_MENTIONS(refusal_with("/kernel", R"({"params": [{"buffer": "q", "dtype": "u8", "shape": [1]}]})"), "overlap");
  CHECK_MENTIONS(refusal_of([] { read_spec(kSample); }), "use gen, check or explain");
}

TEST_CASE("a block that could not run is refused") {
  CHECK_MENTIONS(refusal_with("", R"({"schedule": {"dma_warps": 16}})"), "1152 threads");
  CHECK_MENTIONS(refusal_with("", R"({"schedule": {"stages": 4}, "loop": {"walk": "y", "chunk": 9}})"),
                 "17 named barriers");
  CHECK_MENTIONS(refusal_with("/transfers/0", R"({"pitch": 2040})", {75}), "bytes of shared memory on sm_75");
  CHECK_MENTIONS(refusal_with("", R"({"schedule": {"engine": "cp.async"}})", {75}), "needs sm_80");
}

TEST_CASE("a view may be stored back only tile for tile") {
  CHECK(refusal_with("/transfers/0", R"({"src": "q"})") == kNothingThrown);
  CHECK_MENTIONS(refusal_with("/transfers/0", R"({"src": "q", "halo": {"radius": [1, 0]}})"), "overlap");
}

}  // namespace
}  // namespace ptxdma::testing
