#include <fmt/ranges.h>

#include <functional>

#include <doctest/doctest.h>
#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

/// A piece of JSON, and part of the message that it must draw.
using Cases = std::vector<std::pair<std::string, std::string_view>>;

/// Puts each piece in place of the frame's `@`.
void check_refusals(const std::string& frame, const Cases& cases) {
  for (const auto& bad : cases) {
    const std::string text = std::string(frame).replace(frame.find('@'), 1, bad.first);
    const std::string message = refusal_of([&] { read_spec(text, "bad.json"); });
    CHECK_MENTIONS(message, bad.second);
    CHECK(message.starts_with("bad.json: "));
    CHECK(message.size() < 600);
  }
}

std::string list_of(int count, const std::function<std::string(int)>& item) {
  std::vector<std::string> items;
  for (int k = 0; k < count; ++k) items.push_back(item(k));
  return fmt::format("{}", fmt::join(items, ", "));
}

const std::string kTransfers = R"("transfers": [{"dtype": "u8", "shape": [4], "src": "x", "dst": "y"}])";

TEST_CASE("text that is no spec is refused") {
  check_refusals("@", {
                          {"", "top level: parse error at line 1"},
                          {"[1]", "top level: [1] is not an object"},
                          {"{\n\"sizes\": {\"n\": 1,}}", "sizes: parse error at line 2"},
                          {"{\"name\": \"caf\xE9\"}", "a spec is JSON in UTF-8"},
                          {"{\"name\": \"" + std::string(100000, 'a'), "missing closing quote"},
                          {std::string("{}\0{", 4), "byte 2 is NUL"},
                          {R"({"transfers": [{}, {"src": "a", "src": "b"}]})", "transfers[1].src: duplicate key"},
                          {R"({"sizes": {"n": 1e999}})", "sizes.n: number overflow"},
                          {std::string(100000, '['), "nesting is limited to 16 levels"},
                          {std::string((1 << 20) + 1, ' '), "limited to 1 MiB"},
                          {"{" + kTransfers + "}", R"(top level: "name" is missing)"},
                          {R"({"name": "k", "transfers": []})", "transfers: there are 0 transfers; give 1 to 256"},
                          {R"({"name": "k", "transfers": {}})", "transfers: {} is not a list"},
                          {R"({"name": "k", "transfer": []})", R"(transfer: unknown key; did you mean "transfers"?)"},
                          {R"({"name": "k", "\u001b[2J": 1})", R"(\x1b[2J: unknown key; use one of name, )"},
                          {R"({"name": "k", "kernel": {}})", "kernel: here this key is for feeds"},
                      });
  CHECK_MENTIONS(refusal_of([] { read_spec_file(kProjectRoot / "absent.json"); }),
                 "absent.json: cannot be read (No such file");
  CHECK_MENTIONS(refusal_of([] { read_spec_file(kProjectRoot / "specs"); }), "specs: cannot be read");
}

TEST_CASE("a slip of the syntax is named") {
  check_refusals(R"({"name": "k", "sizes": @})", {
                                                     {R"({"n": 1,})", "remove the trailing comma"},
                                                     {"[1, // 2\n]", "remove the trailing comma"},
                                                     {R"({"n": 1 "m": 2})", "add the comma"},
                                                     {"[1 2]", "add the comma"},
                                                     {R"({"n": })", "a spec is JSON"},
                                                     {"[1, tru]", "a spec is JSON"},
                                                     {R"({"n": 1)", "ends early"},
                                                     {"{\u201cn\u201d: 1}", "replace curly"},
                                                     {"{\"n\u201d: 1, \"m\": 2}", "replace curly"},
                                                     {"{'n': 1}", "single quotes"},
                                                     {"{\"n\":\u00a01}", "no-break space"},
                                                     {"# none\n{}", "start a comment with //"},
                                                 });
  check_refusals("@", {
                          {" \n", "holds no spec"},
                          {"```json\n{}\n```", "Markdown fence"},
                          {std::string("\xFF\xFE{\0}\0", 6), "as in UTF-16"},
                      });
}

TEST_CASE("names that are unsafe in PTX or as a file name are refused") {
  check_refusals("{\"name\": @, " + kTransfers + "}",
                 {
                     {"7", "name: 7 is not a string"},
                     {R"("")", "is not a C identifier"},
                     {R"("2d")", R"(name: "2d" is not a C identifier)"},
                     {R"("../k")", "is not a C identifier"},
                     {R"("k\u0000")", "is not a C identifier"},
                     {R"("caf\u00e9")", "is not a C identifier"},
                     {'"' + std::string(129, 'k') + '"', "longer than 128 characters"},
                     {R"("_")", "is reserved in PTX"},
                     {R"("WARP_SZ")", "is reserved in PTX"},
                     {R"("ptxdma_status")", "has the reserved prefix ptxdma_"},
                     {R"("__k")", "has the reserved prefix __"},
                 });
}

TEST_CASE("bad sizes are refused") {
  check_refusals(
      R"({"name": "k", "sizes": {@}, )" + kTransfers + "}",
      {
          {R"("a b": 1)", R"(sizes.a b: "a b" is not a C identifier)"},
          {R"("x": 1)", R"(transfers[0].src: "x" is already a size)"},
          {R"("n": "4")", R"(sizes.n: "4" is not a number)"},
          {R"("n": -1)", "sizes.n: -1 is below the minimum of 0"},
          {R"("n": {"max": 4})", R"(sizes.n: "typical" is missing)"},
          {R"("n": {"typical": 4, "min": 4, "max": 3})", "sizes.n.max: 3 is out of range; use an integer from 4"},
          {R"("n": {"typical": 4, "multiple_of": 0})", "sizes.n.multiple_of: 0 is out of range"},
          {list_of(511, [](int k) { return fmt::format("\"n{}\": 1", k); }),
           "transfers[0].dst: a kernel takes at most 512"},
      });
}

TEST_CASE("bad shapes and permutations are refused") {
  check_refusals(
      spec_text(R"({"dtype": "f32", "src": "x", "dst": "y", "shape": @})", {.sizes = R"("rows": 4)"}),
      {
          {"[]", "transfers[0].shape: [] has rank 0; give 1 to 32 extents"},
          {"[" + list_of(33, [](int) { return "1"; }) + "]", "has rank 33"},
          {"[4, 2.5]", "transfers[0].shape[1]: 2.5 is not a whole number"},
          {"[-1]", "transfers[0].shape[0]: -1 is negative"},
          {"[true]", "true is not a number; write an integer, or a string over the sizes"},
          {"[18446744073709551615]", "18446744073709551615 overflows the limit of 2^56"},
          {"[9007199254740993.0]", "overflows what can be read exactly"},
          {"[4294967296, 4294967296]", "transfers[0].src: the span in bytes overflows"},
          {"[2, 4294967296, 4294967296]", R"(transfers[0].src: "x" cannot be used: 4294967296 * 4294967296 overflows)"},
          {R"(["row"])", R"(uses the unknown size 'row'; declare it under "sizes", or did you mean "rows"?)"},
          {R"(["rows / 2"])", R"(transfers[0].shape[0]: "rows / 2" cannot be used: expected +, - or *)"},
          {R"(["rows - 5"])", "rows - 5 is negative; make it 0 or more (with rows = 4)"},
          {R"([2, 2], "permute": [0])", "transfers[0].permute: [0] is not a list of length 2"},
          {R"([2, 2], "permute": [1, 1])", "[1,1] is not a permutation"},
          {R"([2, 2], "permute": [4294967297, 0])",
           "permute[0]: 4294967297 is out of range; use an integer from 0 to 1"},
          {R"([2, 2], "premute": [1, 0])", R"(transfers[0].premute: unknown key; did you mean "permute"?)"},
          {R"([2], "tile": [2])", "transfers[0].tile: here this key is for feeds"},
      });
}

TEST_CASE("bad views are refused") {
  check_refusals(spec_text(R"({"dtype": "f32", "shape": [2, 3], "src": "x", "dst": @})"),
                 {
                     {"5", "transfers[0].dst: 5 is not a view"},
                     {R"({"buffer": "shared"})", "is reserved for feeds"},
                     {R"("y;")", "is not a C identifier"},
                     {R"("x")", "transfers[0].src (read in 'x') and transfers[0].dst (written in 'x') overlap"},
                 });
  check_refusals(
      spec_text(R"({"dtype": "f32", "shape": [2, 3], "src": "x", "dst": {"buffer": "y", @}})"),
      {
          {R"("start": [0, 0])", R"(dst.start: [0,0] needs "array")"},
          {R"("array": [2, 3], "offset": 1)", R"(dst.offset: 1 cannot go with "array")"},
          {R"("array": [2, 4], "start": [0, 2])",
           "leaves the array on axis 1, where it runs from 2 to 4 and the array's extent is 4"},
          {R"("array": [2, 4], "step": [-1, 1])", "leaves the array on axis 0, where it runs from 0 to -1"},
          {R"("array": [2, 4], "step": [0, 1])", "has a step of 0"},
          {R"("offset": 1)", R"(dst.offset: 1 needs "strides" above rank 1)"},
          {R"("strides": [3, -1])", "reaches 8 bytes below the pointer 'y'; raise its offset by 2"},
          {R"("strides": [0, 1])", "the view overlaps itself"},
          {R"("strides": [2, 1])", "the view overlaps itself"},
          {R"("align": 24)", "dst.align: 24 is not a power of two"},
          {R"("index": {"buffer": "i", "extent": 4})", R"(dst.index: "dtype" is missing)"},
          {R"("index": {"buffer": "i", "dtype": "u8", "extent": 4})", "i32, u32, i64"},
          {R"("index": {"buffer": "i", "dtype": "i32"})", R"("extent" is missing)"},
          {R"("index": {"buffer": "i", "dtype": "i32", "extent": 4, "axis": 2})", "index.axis: 2 is out of range"},
          {R"("index": {"buffer": "i", "dtype": "i32", "extent": 4, "block": 0})", "index.block: 0 is out of range"},
          {R"("index": {"buffer": "i", "dtype": "i32", "extent": 4, "start": -1})", "index.start: -1 is negative"},
          {R"("index": {"buffer": "i", "dtype": "i32", "extent": 4, "stride": -1})",
           "dst.index: the view reaches 4 bytes below"},
          {R"("index": {"buffer": "i", "dtype": "i32", "extent": 4, "out_of_range": "zero"})",
           "applies only to a source"},
          {R"("index": {"buffer": "i", "dtype": "i32", "extent": 4}, "strides": [0, 1])",
           "makes all the indexed rows overlap"},
          {R"("index": {"buffer": "i", "dtype": "i32", "extent": 4}, "array": [3, 3])", "leaves the array on axis 0"},
          {R"("index": {"buffer": "i", "dtype": "i32"}, "array": [4, 3], "step": [2, 1])",
           R"(does not give its "extent")"},
      });
}

TEST_CASE("bad halos are refused") {
  check_refusals(spec_text(R"({"dtype": "u8", "shape": [4], "src": "x", "dst": "y", "halo": {"radius": @}})"),
                 {
                     {"1", "halo.radius: 1 is not a list of length 1"},
                     {"[[1, 2, 3]]", "is not a radius; write r or [before, after]"},
                     {"[-1]", "halo.radius[0]: -1 is out of range"},
                     {R"([1], "boundary": "Wrap")", R"(did you mean "wrap"?)"},
                     {R"([1], "boundary": "edge", "value": 1)", R"(applies only to the "constant" boundary)"},
                     {R"([1], "boundary": "memory")", R"(give "array" or "strides")"},
                     {R"([1], "corners": 0)", "halo.corners: 0 is not a boolean"},
                 });
  check_refusals(
      spec_text(R"({"dtype": "u8", "shape": [4], "dst": "y", "src": {"buffer": "x", @}})"),
      {
          {R"("array": [5], "start": [1]}, "halo": {"radius": [1], "boundary": "memory")",
           "the box with its halo leaves the array"},
          {R"("strides": [1]}, "halo": {"radius": [1], "boundary": "memory")", "below the pointer"},
          {R"("array": [9], "index": {"buffer": "i", "dtype": "i32"}}, "halo": {"radius": [1], "boundary": "memory")",
           R"(an indexed axis takes no halo with "memory")"},
          {R"("array": [9], "index": {"buffer": "i", "dtype": "i32", "out_of_range": "skip"}}, "halo": {"radius": [1])",
           R"(an indexed axis takes no halo with "skip")"},
      });
  check_refusals(spec_text(R"({"shape": [4], "src": "x", "dst": "y", "halo": {"radius": [1], "value": @})"),
                 {
                     {R"(0}, "dtype": "fp16")", R"(dtype: "fp16" is not a known value; did you mean "f16"?)"},
                     {R"(256}, "dtype": "u8")", "halo.value: 256 does not fit u8; use an integer from 0 to 255"},
                     {R"(-129}, "dtype": "i8")", "from -128 to 127"},
                     {R"(2}, "dtype": "bool")", "from 0 to 1"},
                     {R"(0.5}, "dtype": "i32")", "is not a whole number"},
                     {R"(65520}, "dtype": "f16")", "does not fit f16"},
                     {R"(1}, "dtype": "f8")", "f8 has several encodings"},
                     {R"("0x10000"}, "dtype": "f16")", "up to 4 hexadecimal digits"},
                     {R"("0xg"}, "dtype": "f16")", "is not a value of f16"},
                     {R"("nan"}, "dtype": "f16")", "is not a value of f16"},
                 });
}

TEST_CASE("bad schedules are refused") {
  check_refusals(R"({"name": "k", "schedule": {@}, )" + kTransfers + "}",
                 {
                     {R"("engine": "tma")", R"(schedule.engine: "tma")"},
                     {R"("stage": 2)", R"(did you mean "stages"?)"},
                     {R"("stages": 8)", "use an integer from 1 to 7"},
                     {R"("bytes_per_thread": 24)", "24 is not a multiple of 16"},
                     {R"("dma_warps": 30, "consumer_warps": 3)", "needs more than the 32 warps of a block"},
                     {R"("dma_warps": 32)", "needs more than the 32 warps of a block"},
                     {R"("load_cache": "standard")", "default, ca, cg"},
                 });
}

TEST_CASE("specs that would take too long to check are refused") {
  const auto frame = [](int k) {
    return fmt::format(R"({{"dtype": "u8", "shape": [1, 1, 1, 1], "src": "x", "dst": "y{}",
        "halo": {{"radius": [1, 1, 1, 1], "interior": false}}}})",
                       k);
  };
  uint64_t stride = 1;
  const auto irregular = [&](int) {
    stride = stride * 6364136223846793005 + 1442695040888963407;
    return std::to_string((uint64_t{1} << 48) + (stride >> 16));
  };
  const std::string twos = list_of(32, [](int) { return "2"; });
  check_refusals(
      "@", {
               {spec_text(list_of(257, frame)), "there are 257 transfers"},
               {spec_text(list_of(256, frame)), "more than 2048 boxes"},
               {spec_text(fmt::format(R"({{"dtype": "u8", "shape": [{}], "src": "x", "dst": "y"}})",
                                      list_of(32, [](int k) { return fmt::format("\"n{} + 1\"", k); })),
                          {.sizes = list_of(32, [](int k) { return fmt::format("\"n{}\": 1", k); })}),
                "expands to more than 128 terms"},
               {spec_text(fmt::format(
                    R"({{"dtype": "u8", "shape": [{}], "src": "x", "dst": {{"buffer": "y", "strides": [{}]}}}})", twos,
                    list_of(32, irregular))),
                "too irregular to decide"},
               {spec_text(fmt::format(
                    R"({{"dtype": "u8", "shape": [{}], "src": {{"buffer": "x", "strides": [{}]}}, "dst": "y"}},
                                {{"dtype": "u8", "shape": [1], "src": "z", "dst": {{"buffer": "x", "offset": 6755399441055744}}}})",
                    twos, list_of(32, irregular))),
                "may overlap: their strides are too irregular to decide"},
           });
}

}  // namespace
}  // namespace ptxdma::testing
