#include "spec/reference.hpp"

#include <algorithm>

#include <doctest/doctest.h>
#include "spec/bound_transfer.hpp"
#include "support/messages.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

/// These tests move i32, so that one type spells data and indices alike.
using Values = std::vector<int32_t>;
using Contents = std::vector<Values>;

HostBuffers bytes_of_each(Contents& contents) {
  HostBuffers buffers;
  for (Values& values : contents) buffers.push_back(std::as_writable_bytes(std::span(values)));
  return buffers;
}

Spec i32_spec(std::string_view keys) { return spec_of(fmt::format(R"({{"dtype": "i32", {}}})", keys)); }

/// The first difference, if the run turned `before` into the same but for buffer `changed`.
std::string judge(const Spec& spec, Contents before, size_t changed, Values result,
                  const WrittenMasks* written = nullptr) {
  Contents after = before;
  after[changed] = std::move(result);
  const auto differences = compare_with_reference(spec, {}, bytes_of_each(before), bytes_of_each(after), written);
  return differences.empty() ? "right" : differences.front();
}

/// `inputs` are all the buffers but `y`, which starts as -1 everywhere.
void check_result(std::string_view keys, Contents inputs, const Values& expected) {
  INFO(std::string(keys));
  const Spec spec = i32_spec(keys);
  const auto y = static_cast<ptrdiff_t>(buffer_place(spec.signature, "y"));
  inputs.insert(inputs.begin() + y, Values(expected.size(), -1));
  CHECK(judge(spec, inputs, y, expected) == "right");
  for (size_t k = 0; k < expected.size(); ++k) {
    Values wrong = expected;
    wrong[k] ^= 0x40;
    CHECK_MENTIONS(judge(spec, inputs, y, wrong), fmt::format("byte {} of 'y'", 4 * k));
  }
}

IndexAudit audit(const Spec& spec, Contents contents) { return audit_indices(spec, {}, bytes_of_each(contents)); }

const Values kSix{1, 2, 3, 4, 5, 6};

TEST_CASE("the reference slices, broadcasts and permutes") {
  check_result(R"("shape": [2, 3], "src": "x", "dst": "y", "permute": [1, 0])", {kSix}, {1, 4, 2, 5, 3, 6});
  check_result(R"("shape": [2, 2, 3], "src": "x", "dst": "y", "permute": [2, 0, 1])",
               {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}}, {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11});
  check_result(R"("shape": [2, 2], "src": {"buffer": "x", "array": [2, 3], "start": [0, 2], "step": [1, -2]},
                  "dst": {"buffer": "y", "array": [2, 4], "start": [0, 1]})",
               {kSix}, {-1, 3, 1, -1, -1, 6, 4, -1});
  check_result(R"("shape": [2, 2], "src": {"buffer": "x", "strides": [0, 1], "offset": 4}, "dst": "y")", {kSix},
               {5, 6, 5, 6});
  check_result(R"("shape": [0], "src": "x", "dst": "y", "halo": {"radius": [1]})", {{}}, {-1, -1});
}

TEST_CASE("the reference transposes across its strips") {
  Values source(70 * 17);
  Values expected(source.size());
  for (int k = 0; k < 70 * 17; ++k) source[k] = expected[k % 17 * 70 + k / 17] = k;
  const Spec spec = i32_spec(R"("shape": [70, 17], "src": "x", "dst": "y", "permute": [1, 0])");
  CHECK(judge(spec, {source, Values(source.size())}, 1, expected) == "right");
}

TEST_CASE("the reference pads as np.pad does, beyond the extent too") {
  const auto pad = [](int extent, std::string_view halo, const Values& expected) {
    check_result(
        fmt::format(R"("shape": [{}], "src": "x", "dst": "y", "halo": {{"radius": [[5, 4]], {}}})", extent, halo),
        {{1, 2, 3}}, expected);
  };
  pad(3, R"("value": 9)", {9, 9, 9, 9, 9, 1, 2, 3, 9, 9, 9, 9});
  pad(3, R"("boundary": "edge")", {1, 1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3});
  pad(3, R"("boundary": "reflect")", {2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3});
  pad(3, R"("boundary": "symmetric")", {2, 3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1});
  pad(3, R"("boundary": "wrap")", {2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1});
  pad(1, R"("boundary": "reflect")", Values(10, 1));
  check_result(R"("shape": [2], "src": {"buffer": "x", "array": [6], "start": [2]}, "dst": "y",
                  "halo": {"radius": [[1, 2]], "boundary": "memory"})",
               {kSix}, {2, 3, 4, 5, 6});
}

TEST_CASE("the reference leaves out corners and the interior") {
  const auto frame = [](std::string_view flags, const Values& expected) {
    check_result(
        fmt::format(R"("shape": [1, 2], "src": "x", "dst": "y", "halo": {{"radius": [1, 1], "boundary": "wrap", {}}})",
                    flags),
        {{1, 2}}, expected);
  };
  frame(R"("corners": false)", {-1, 1, 2, -1, 2, 1, 2, 1, -1, 1, 2, -1});
  frame(R"("interior": false)", {2, 1, 2, 1, 2, -1, -1, 1, 2, 1, 2, 1});
  frame(R"("corners": false, "interior": false)", {-1, 1, 2, -1, 2, -1, -1, 1, -1, 1, 2, -1});
}

std::string indexed(std::string_view buffer, std::string_view keys) {
  return fmt::format(R"({{"buffer": "{}", "index": {{"buffer": "ids", "dtype": "i32", {}}}}})", buffer, keys);
}
std::string gather(std::string_view shape, std::string_view index, std::string_view more = "") {
  return fmt::format(R"("shape": {}, "src": {}, "dst": "y"{})", shape, indexed("x", index), more);
}
std::string scatter(std::string_view shape, std::string_view index, std::string_view more = "") {
  return fmt::format(R"("shape": {}, "src": "x", "dst": {}{})", shape, indexed("y", index), more);
}

TEST_CASE("the reference gathers and scatters") {
  check_result(gather("[2, 2]", R"("extent": 3)"), {kSix, {2, 0}}, {5, 6, 1, 2});
  check_result(gather("[2, 2]", R"("extent": 3, "axis": 1)", R"(, "permute": [1, 0])"), {kSix, {2, 0}}, {3, 6, 1, 4});
  check_result(gather("[2]", R"("extent": 6, "offset": 1, "stride": 2)"), {kSix, {99, 4, 99, 1}}, {5, 2});
  check_result(gather("[4]", R"("extent": 6, "block": 2, "start": 3)"), {kSix, {99, 2, 0, 1}}, {6, 1, 2, 3});
  check_result(gather("[2]", R"("extent": 6)", R"(, "halo": {"radius": [1], "boundary": "wrap"})"), {kSix, {4, 1}},
               {2, 5, 2, 5});
  check_result(scatter("[2, 2]", R"("extent": 3)"), {kSix, {2, 0}}, {3, 4, -1, -1, 1, 2});
  check_result(scatter("[2]", R"("extent": 4)", R"(, "halo": {"radius": [[1, 0]], "value": 9})"), {kSix, {3, 0, 1}},
               {1, 2, -1, 9});
}

TEST_CASE("the reference applies each out-of-range policy to whole rows") {
  const auto policy = [](std::string_view name, const Values& expected) {
    check_result(gather("[3, 1]", fmt::format(R"("extent": 6, "out_of_range": "{}")", name),
                        R"(, "halo": {"radius": [0, [0, 1]], "value": 9})"),
                 {kSix, {-1, 5, 6}}, expected);
  };
  policy("error", {-1, -1, 6, 9, -1, -1});
  policy("skip", {-1, -1, 6, 9, -1, -1});
  policy("zero", {0, 9, 6, 9, 0, 9});
  check_result(scatter("[2]", R"("extent": 2, "out_of_range": "skip")"), {kSix, {2, 0}}, {2, -1});
  check_result(gather("[2]", R"("extent": 5, "block": 2, "out_of_range": "zero")"), {kSix, {2}}, {5, 0});
}

TEST_CASE("the audit lists each bad entry once, with its whole value") {
  const Spec wide = i32_spec(R"("shape": [4], "dst": "y", "src": {"buffer": "x",
      "index": {"buffer": "ids", "dtype": "i64", "extent": 18, "block": 2, "offset": 1}})");
  const IndexAudit found = audit(wide, {Values(18), {0, 0, 8, 0, 1, 256}, Values(4)});
  REQUIRE(found.errors.size() == 1);
  CHECK_MENTIONS(
      describe(found.errors[0], wide.signature, {}),
      "transfers[0].src.index: index 1099511627777 at position 2 of 'ids' is out of range for 18 rows in pages of 2");

  CHECK(audit(i32_spec(scatter("[3]", R"("extent": 6)")), {kSix, kSix, {-1, 5, 6}}).errors.size() == 2);
  CHECK(audit(i32_spec(scatter("[3]", R"("extent": 6, "out_of_range": "skip")")), {kSix, kSix, {-1, 5, 6}})
            .errors.empty());
  const Spec frame =
      i32_spec(gather("[3]", R"("extent": 6)", R"(, "halo": {"radius": [1], "boundary": "edge", "interior": false})"));
  CHECK(audit(frame, {kSix, {0, -1, 0}, kSix}).errors.empty());
  CHECK(audit(frame, {kSix, {-1, 0, 0}, kSix}).errors.size() == 1);
}

TEST_CASE("a repeated scatter index is reported, and may leave either value but no mixture") {
  const Spec spec = i32_spec(scatter("[3]", R"("extent": 2)"));
  const Contents before{{0x101, 2, 0x303}, {-1, -1}, {1, 0, 1}};
  const IndexAudit found = audit(spec, before);
  REQUIRE(found.collisions.size() == 1);
  CHECK_MENTIONS(found.collisions[0],
                 "row 1 of transfers[0].dst (position 0) collides with row 1 of transfers[0].dst (position 2)");
  CHECK(judge(spec, before, 1, {2, 0x101}) == "right");
  CHECK(judge(spec, before, 1, {2, 0x303}) == "right");
  for (const int32_t wrong : {-1, 2, 0x103}) CHECK_MENTIONS(judge(spec, before, 1, {2, wrong}), "of 'y' is");
}

TEST_CASE("a copy inside one buffer may pass values along a chain") {
  const Spec spec =
      i32_spec(fmt::format(R"("shape": [2], "src": {}, "dst": {})", indexed("x", R"("extent": 4, "stride": 2)"),
                           indexed("x", R"("extent": 4, "stride": 2, "offset": 1, "out_of_range": "skip")")));
  CHECK(audit(spec, {kSix, {0, 1, 2, 3}}).collisions.empty());
  CHECK(audit(spec, {kSix, {0, 1, 1, -1}}).collisions.empty());
  const Contents chain{{1, 2, 3, 4}, {0, 1, 1, 2}};
  CHECK(audit(spec, chain).collisions.size() == 1);
  CHECK(judge(spec, chain, 0, {1, 1, 2, 4}) == "right");
  CHECK(judge(spec, chain, 0, {1, 1, 1, 4}) == "right");
  CHECK_MENTIONS(judge(spec, chain, 0, {1, 1, 3, 4}), "byte 8 of 'x' is 0x03 but should be 0x02");
}

TEST_CASE("the audit finds collisions between distinct rows and with plain views") {
  const Spec short_stride = i32_spec(R"("shape": [2, 2], "src": "x", "dst": {"buffer": "y", "strides": [1, 1],
      "index": {"buffer": "ids", "dtype": "i32", "extent": 5}})");
  CHECK(audit(short_stride, {kSix, kSix, {3, 1}}).collisions.empty());
  CHECK(audit(short_stride, {kSix, kSix, {3, 2}}).collisions.size() == 1);
  const Spec reversed = i32_spec(R"("shape": [2], "src": "x", "dst": {"buffer": "x", "strides": [-1], "offset": 5,
      "index": {"buffer": "ids", "dtype": "i32", "extent": 6}})");
  CHECK(audit(reversed, {kSix, {0, 3}}).collisions.empty());
  CHECK(audit(reversed, {kSix, {0, 4}}).collisions.size() == 1);
}

TEST_CASE("the comparison sees stray and missing stores that change no value") {
  const Spec spec = i32_spec(R"("shape": [1], "src": "x", "dst": "y")");
  const auto with_mask = [&](const std::vector<bool>& mask) {
    const WrittenMasks written{{}, mask};
    return judge(spec, {{7}, {7, 7}}, 1, {7, 7}, &written);
  };
  CHECK(with_mask({true, true, true, true, false, false, false, false}) == "right");
  CHECK(with_mask({true, true, true, true, true, false, false, false}) ==
        "byte 4 of 'y' was written but is outside the destination");
  CHECK(with_mask({true, true, false, true, false, false, false, false}) == "byte 2 of 'y' was never written");
  CHECK_MENTIONS(judge(spec, {{7}, {7}}, 0, {8}), "byte 0 of 'x' is 0x08 but should be 0x07");
  CHECK_MENTIONS(refusal_of([&] { judge(spec, {{}, {7}}, 1, {7}); }), "'x' has 0 bytes but its views span 4");
}

TEST_CASE("random buffers are seeded, and their indices are in range and distinct") {
  const std::string transfers[] = {
      scatter("[50, 2]", R"("extent": 50)"),
      scatter("[37]", R"("extent": 40, "block": 4, "start": 2, "stride": -1, "offset": 9)"),
      fmt::format(R"("shape": [20], "src": {}, "dst": {})", indexed("x", R"("extent": 30)"),
                  indexed("y", R"("extent": 90)")),
      fmt::format(R"("shape": [20], "src": {}, "dst": {})", indexed("x", R"("extent": 22, "stride": 2)"),
                  indexed("x", R"("extent": 22, "stride": 2, "offset": 1)")),
  };
  for (const std::string& keys : transfers) {
    INFO(keys);
    const Spec spec = i32_spec(keys);
    auto buffers = random_buffers(spec, {}, 1);
    CHECK((buffers == random_buffers(spec, {}, 1)));
    CHECK((buffers != random_buffers(spec, {}, 2)));
    const IndexAudit found = audit_indices(spec, {}, HostBuffers(buffers.begin(), buffers.end()));
    CHECK(found.errors.empty());
    CHECK(found.collisions.empty());
  }
}

}  // namespace
}  // namespace ptxdma::testing
