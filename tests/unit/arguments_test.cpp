#include "ptxdma/arguments.hpp"

#include <doctest/doctest.h>
#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

std::string size_verdict(const Spec& spec, const SizeValues& sizes) {
  return refusal_of([&] { check_sizes(spec.signature, sizes); });
}

std::string pointer_verdict(const Spec& spec, const std::vector<uint64_t>& pointers) {
  return refusal_of([&] { check_pointers(spec.signature, typical_sizes(spec.signature), pointers); });
}

constexpr std::string_view kCopy = R"({"dtype": "f32", "shape": ["n"], "src": "x", "dst": "y"})";

TEST_CASE("sizes must be given, known and allowed") {
  const Spec spec = spec_of(kCopy, {.sizes = R"("n": {"typical": 8, "min": 4, "max": 16, "multiple_of": 4})"});
  CHECK(size_verdict(spec, {{"n", 4}}) == kNothingThrown);
  CHECK(size_verdict(spec, {{"n", 16}}) == kNothingThrown);
  CHECK_MENTIONS(size_verdict(spec, {}), "size 'n' has no value");
  CHECK_MENTIONS(size_verdict(spec, {{"n", 8}, {"m", 1}}), "there is no size 'm'; the spec declares n");
  CHECK_MENTIONS(size_verdict(spec, {{"n", 0}}), "sizes.n: 0 is below the minimum of 4");
  CHECK_MENTIONS(size_verdict(spec, {{"n", 20}}), "sizes.n: 20 is above the maximum of 16");
  CHECK_MENTIONS(size_verdict(spec, {{"n", 6}}), "sizes.n: 6 is not a multiple of 4");
}

TEST_CASE("sizes may not make an extent negative, a box stray or a value overflow") {
  const Spec crop = spec_of(R"({"dtype": "u8", "shape": ["n - 2"], "dst": "y",
      "src": {"buffer": "x", "array": [10], "start": ["n - 3"], "step": [-1]}})",
                            {.sizes = R"("n": 5)"});
  CHECK(size_verdict(crop, {{"n", 2}}) == kNothingThrown);
  CHECK(size_verdict(crop, {{"n", 12}}) == kNothingThrown);
  CHECK(size_verdict(crop, {{"n", 1}}) == "transfers[0].shape[0]: n - 2 is negative; make it 0 or more (with n = 1)");
  CHECK_MENTIONS(size_verdict(crop, {{"n", 13}}), "transfers[0].src: the box leaves the array on axis 0");

  const Spec cube =
      spec_of(R"({"dtype": "u8", "shape": ["n", "n", "n"], "src": "x", "dst": "y"})", {.sizes = R"("n": 5)"});
  CHECK(size_verdict(cube, {{"n", 1 << 18}}) == kNothingThrown);
  CHECK_MENTIONS(size_verdict(cube, {{"n", 1 << 19}}),
                 "transfers[0].src: the span in bytes overflows the limit of 2^56");
  CHECK_MENTIONS(size_verdict(cube, {{"n", int64_t{1} << 40}}), "overflows 64 bits");

  const Spec repeats = spec_of(R"({"dtype": "u8", "shape": ["n", "n"], "src": {"buffer": "x", "strides": [0, 0],
      "index": {"buffer": "i", "dtype": "i32", "extent": 1}},
      "dst": {"buffer": "y", "index": {"buffer": "i", "dtype": "i32", "extent": 1}}})",
                               {.sizes = R"("n": 5)"});
  CHECK_MENTIONS(size_verdict(repeats, {{"n", int64_t{1} << 32}}), "the number of bytes overflows");
}

TEST_CASE("a step that is a size is checked at both ends") {
  const Spec spec = spec_of(R"({"dtype": "u8", "shape": [3], "dst": "y",
      "src": {"buffer": "x", "array": [9], "start": [4], "step": ["s"]}})",
                            {.sizes = R"("s": {"typical": 1, "min": -9})"});
  for (const int step : {-2, 2}) CHECK(size_verdict(spec, {{"s", step}}) == kNothingThrown);
  for (const int step : {-3, 3}) CHECK_MENTIONS(size_verdict(spec, {{"s", step}}), "leaves the array");
}

TEST_CASE("buffers must cover their views, pages and halos") {
  const Spec paged = spec_of(R"({"dtype": "u16", "shape": ["n", 3], "dst": "y", "src": {"buffer": "x",
      "index": {"buffer": "t", "dtype": "i64", "extent": 64, "block": 16, "start": "at", "offset": 1, "stride": 2}}})",
                             {.sizes = R"("n": 2, "at": 31)"});
  const SizeValues sizes = typical_sizes(paged.signature);
  CHECK(bytes_needed(paged.signature, "x", sizes) == 64 * 3 * 2);
  const ByteSpan table = span_of(paged.signature.footprints[1], sizes);
  CHECK(table.begin == 3 * 8);
  CHECK(table.end == 6 * 8);
  for (const char* buffer : {"x", "t", "y"}) CHECK(bytes_needed(paged.signature, buffer, {{"n", 0}, {"at", 31}}) == 0);

  const Spec cross =
      spec_of(R"({"dtype": "u8", "shape": [2, 2], "dst": "y", "src": {"buffer": "x", "array": [9, 5], "start": [1, 1]},
      "halo": {"radius": [1, 1], "boundary": "memory", "corners": false}})");
  CHECK(bytes_needed(cross.signature, "x", {}) == 19);
  CHECK(bytes_needed(cross.signature, "y", {}) == 16);
}

TEST_CASE("disjoint views of one array are accepted at any size") {
  const std::string_view layouts[] = {
      // ghost cells in place
      R"({"dtype": "f64", "shape": ["n", "n", "n"], "dst": "a", "halo": {"radius": [2, 2, 2], "boundary": "wrap", "interior": false},
          "src": {"buffer": "a", "array": ["n + 4", "n + 4", "n + 4"], "start": [2, 2, 2]}})",
      // even columns to odd ones, spelled with different shapes
      R"({"dtype": "u16", "shape": ["n", "n"], "src": {"buffer": "a", "strides": ["6 * n + 2", 6]},
          "dst": {"buffer": "a", "strides": [2, "2 * n"], "offset": 1}})",
      // the keys of a fused projection over its values
      R"({"dtype": "bf16", "shape": ["n", 1, "n"], "src": {"buffer": "a", "array": ["n", 3, "n"], "start": [0, 1, 0]},
          "dst": {"buffer": "a", "array": ["n", 3, "n"], "start": [0, 2, 0]}})",
      // concatenated columns
      R"({"dtype": "u8", "shape": ["n * n", 77], "src": "x", "dst": {"buffer": "a", "array": ["n * n", 200]}},
         {"dtype": "u8", "shape": ["n * n", 123], "src": "y", "dst": {"buffer": "a", "array": ["n * n", 200], "start": [0, 77]}})",
  };
  for (const std::string_view layout : layouts) {
    const Spec spec = spec_of(layout, {.sizes = R"("n": 3)"});
    for (const int n : {0, 1, 100003}) CHECK(size_verdict(spec, {{"n", n}}) == kNothingThrown);
  }
  const Spec unpack = read_spec_file(kProjectRoot / "specs/halo_unpack_26.json");
  for (const int n : {3, 4, 100003}) CHECK(size_verdict(unpack, {{"n", n}}) == kNothingThrown);
}

TEST_CASE("overlap that depends on the sizes is refused at those sizes") {
  const Spec shift =
      spec_of(R"({"dtype": "u8", "shape": ["n", 4], "src": {"buffer": "a", "array": [20, 4], "start": [5, 0]},
      "dst": {"buffer": "a", "array": [20, 4]}})",
              {.sizes = R"("n": 5)"});
  CHECK_MENTIONS(size_verdict(shift, {{"n", 6}}),
                 "transfers[0].src (read in 'a') and transfers[0].dst (written in 'a') overlap within bytes [20, 24)");
  const Spec pitched =
      spec_of(R"({"dtype": "u8", "shape": [2, "n"], "src": "x", "dst": {"buffer": "y", "strides": [8, 1]}})",
              {.sizes = R"("n": 8)"});
  CHECK_MENTIONS(size_verdict(pitched, {{"n", 9}}), "transfers[0].dst: the view overlaps itself");
}

TEST_CASE("pointers must be complete, aligned and apart") {
  const Spec copy = spec_of(kCopy, {.sizes = R"("n": 8)"});
  CHECK(pointer_verdict(copy, {4096, 4096 + 32}) == kNothingThrown);
  CHECK(pointer_verdict(copy, {4096, 4096 - 32}) == kNothingThrown);
  CHECK_MENTIONS(pointer_verdict(copy, {4096, 4096 + 28}),
                 "(read in 'x') and transfers[0].dst (written in 'y') overlap");
  CHECK_MENTIONS(pointer_verdict(copy, {4096, 4096 - 28}), "overlap within bytes [0, 4) of 'x'");
  CHECK_MENTIONS(pointer_verdict(copy, {4096}), "takes 2 pointers but got 1; pass x, y");
  CHECK_MENTIONS(pointer_verdict(copy, {4098, 8192}), "'x', 0x1002, is not aligned to 4 bytes");
  CHECK_MENTIONS(pointer_verdict(copy, {4096, 0}), "'y' is null");
  CHECK_MENTIONS(pointer_verdict(copy, {4096, ~uint64_t{15}}), "leaves no room for 32 bytes");
  CHECK(pointer_verdict(spec_of(kCopy, {.sizes = R"("n": 0)"}), {0, 0}) == kNothingThrown);

  const Spec promised = spec_of(R"({"dtype": "u8", "shape": [8], "src": {"buffer": "x", "align": 16}, "dst": "y"},
                                   {"dtype": "u8", "shape": [8], "src": "w", "dst": "z"})");
  CHECK(pointer_verdict(promised, {16, 101, 16, 201}) == kNothingThrown);
  CHECK_MENTIONS(pointer_verdict(promised, {24, 101, 16, 201}), "is not aligned to 16 bytes");

  const Spec columns = spec_of(R"({"dtype": "f32", "shape": [1000000], "src": {"buffer": "x", "strides": [2]},
      "dst": {"buffer": "y", "strides": [2]}})");
  CHECK(pointer_verdict(columns, {4096, 4100}) == kNothingThrown);
  CHECK_MENTIONS(pointer_verdict(columns, {4096, 4104}), "overlap");
}

TEST_CASE("rows that collide only through index values are allowed") {
  const Spec pages = spec_of(
      R"({"dtype": "u8", "shape": [4, 8], "src": {"buffer": "x", "index": {"buffer": "i", "dtype": "i32", "extent": 4}},
      "dst": {"buffer": "y", "index": {"buffer": "j", "dtype": "i32", "extent": 4}}})");
  CHECK(pointer_verdict(pages, {4096, 16, 4096, 32}) == kNothingThrown);

  const Spec gather = spec_of(R"({"dtype": "u8", "shape": [4, 8], "dst": "y",
      "src": {"buffer": "x", "index": {"buffer": "i", "dtype": "i32", "extent": "rows"}}})",
                              {.sizes = R"("rows": 5)"});
  CHECK(pointer_verdict(gather, {4096, 16, 4096}) == kNothingThrown);
  CHECK_MENTIONS(pointer_verdict(gather, {4096, 16, 4100}), "transfers[0].src (read in 'x') and transfers[0].dst");
  CHECK_MENTIONS(pointer_verdict(gather, {4096, 16, 16}), "transfers[0].src.index (read in 'i') and transfers[0].dst");
}

TEST_CASE("a status that the manifest cannot explain is refused") {
  CHECK_MENTIONS(refusal_of([] { describe(IndexStatus{1, 3}, Signature{}, {}); }),
                 "index table 3, but its manifest lists 0");
}

}  // namespace
}  // namespace ptxdma::testing
