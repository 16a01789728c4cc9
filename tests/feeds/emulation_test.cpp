#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "feed/header.hpp"
#include "feed/stand_in.hpp"
#include "feeds/cases.hpp"
#include "support/feed_contents.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace ptxdma::testing {
namespace {

void emulate_feeds(const Planned& planned, const SizeValues& sizes) {
  INFO(fmt::format("{}\nsizes {}", planned.text, sizes));
  std::vector<int> misalignments;
  for (const BufferParam& buffer : planned.spec.signature.buffers) misalignments.push_back(buffer.align * 3);
  const Buffers contents = random_contents(planned.spec, sizes);
  for (const feed::FeedPlan& part : planned.plan.feeds) {
    CHECK_FALSE(feed::check_feed(planned.spec, part, sizes, contents).index_error);
    CHECK_FALSE(feed::check_feed(planned.spec, part, sizes, contents, misalignments).index_error);
  }
}

std::string one_feed(std::string_view keys) {
  return fmt::format(R"({{"name": "k", "sizes": {{"n": 64}}, "transfers": [{{"name": "t", {}}}]}})", keys);
}

TEST_CASE("every pattern is right under every buffering scheme and engine") {
  for (const auto& cases : {load_cases("ldg"), load_cases("cp.async"), load_cases("bulk"), store_cases()}) {
    for (const std::string& text : cases) {
      const Planned planned(text);
      for (const SizeValues& sizes : case_sizes()) emulate_feeds(planned, sizes);
    }
  }
}

TEST_CASE("every boundary is right for every width of element") {
  for (const char* dtype : {"u8", "f16", "f32", "f64", "c128"}) {
    for (const char* boundary : {"constant", "edge", "reflect", "symmetric", "wrap", "memory"}) {
      const Planned planned(one_feed(fmt::format(
          R"("dtype": "{}", "shape": [3, 5, "n"], "src": {{"buffer": "a", "array": [5, 16, "n + 32"], "start": [1, 7, 16]}},
             "dst": "shared", "tile": [2, 3, 32], "halo": {{"radius": [1, [7, 0], [3, 16]], "boundary": "{}"}})",
          dtype, boundary)));
      for (const int n : {1, 2, 68, 101, 128}) emulate_feeds(planned, {{"n", n}});
    }
  }
}

TEST_CASE("odd views and pitches are right in both directions") {
  for (const char* sides : {R"("dst": "shared", "src")", R"("src": "shared", "dst")"}) {
    for (const char* dtype : {"u8", "f32", "c128"}) {
      for (
          const char* rest : {
              R"("a", "tile": [3, 7])",
              R"("a", "tile": [4, 32], "pitch": 34)",
              R"("a", "tile": [16, 48])",
              R"({"buffer": "a", "strides": [1, 9]}, "tile": [4, 16])",
              R"({"buffer": "a", "array": [9, "n"], "start": [8, 0], "step": [-1, 1]}, "tile": [4, 16])",
              R"({"buffer": "a", "index": {"buffer": "i", "dtype": "i64", "axis": 1, "extent": 99}}, "tile": [2, 16])",
              R"({"buffer": "a", "index": {"buffer": "i", "dtype": "u32", "block": 4, "extent": 40}}, "tile": [3, 16])",
          }) {
        const Planned planned(one_feed(fmt::format(R"("dtype": "{}", "shape": [9, "n"], {}: {})", dtype, sides, rest)));
        for (const int n : {5, 36, 64}) emulate_feeds(planned, {{"n", n}});
      }
    }
  }
}

TEST_CASE("a permutation is the same feed as the strides that it stands for") {
  const auto header_of = [](std::string_view keys) {
    const Planned planned(one_feed(fmt::format(R"("dtype": "f32", "tile": [2, 8, 4], {})", keys)));
    emulate_feeds(planned, {{"n", 21}});
    return feed::write_header(planned.spec, planned.plan, kHopper);
  };
  CHECK(header_of(R"("dst": "shared", "shape": [5, 3, "n"], "permute": [1, 2, 0], "halo": {"radius": [1, 0, 2]},
                     "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": 9}})") ==
        header_of(R"("dst": "shared", "shape": [3, "n", 5], "halo": {"radius": [0, 2, 1]},
                     "src": {"buffer": "a", "strides": ["n", 1, "3 * n"],
                             "index": {"buffer": "i", "dtype": "i32", "extent": 9, "axis": 2}})"));
  CHECK(header_of(R"("src": "shared", "shape": [5, 3, "n"], "permute": [2, 0, 1], "dst": "a")") ==
        header_of(R"("src": "shared", "shape": [5, 3, "n"], "dst": {"buffer": "a", "strides": [3, 1, 15]})"));
}

TEST_CASE("the examples' feeds are right on sizes that do not divide by their tiles") {
  for (const auto& file : spec_files("specs/feeds")) {
    const Planned planned(read_file(file));
    for (const int64_t value : {37, 68}) {
      SizeValues sizes;
      for (const SizeParam& size : planned.spec.signature.sizes) sizes[size.name] = value;
      emulate_feeds(planned, sizes);
    }
  }
}

TEST_CASE("a bad index is reported, or gives zeros") {
  for (const std::string policy : {"error", "zero"}) {
    const Planned planned(one_feed(fmt::format(
        R"("dtype": "f32", "shape": ["n", 8], "dst": "shared", "tile": [16, 8],
           "src": {{"buffer": "a", "index": {{"buffer": "i", "dtype": "i32", "extent": 9, "out_of_range": "{}"}}}})",
        policy)));
    const SizeValues sizes{{"n", 40}};
    Buffers contents = random_contents(planned.spec, sizes);
    const int32_t bad = -5;
    std::memcpy(&contents[1][21 * sizeof bad], &bad, sizeof bad);
    const auto error = feed::check_feed(planned.spec, planned.plan.feeds[0], sizes, contents).index_error;
    REQUIRE(error.has_value() == (policy == "error"));
    if (error) CHECK(std::pair(error->position, error->value) == std::pair<int64_t, int64_t>(21, bad));
  }
}

TEST_CASE("the stand-in notices a wrong plan") {
  Planned planned(load_cases("ldg")[2]);
  const SizeValues sizes = case_sizes().back();
  feed::FeedPlan& part = planned.plan.feeds[0];
  const auto verdict = [&] {
    return message_of<RunError>(
        [&] { feed::check_feed(planned.spec, part, sizes, random_contents(planned.spec, sizes)); });
  };
  SUBCASE("rows in the wrong place") {
    part.pitch[0] -= 4;
    CHECK_MENTIONS(verdict(), "differs from the reference");
  }
  SUBCASE("stages that overlap") {
    part.stage_bytes -= 128;
    CHECK_MENTIONS(verdict(), "is at fault");
  }
}

}  // namespace
}  // namespace ptxdma::testing
