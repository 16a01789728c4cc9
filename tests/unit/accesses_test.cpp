#include <cmath>
#include <map>
#include <set>

#include <doctest/doctest.h>
#include "arithmetic.hpp"
#include "plan/coverage.hpp"
#include "spec/bound_transfer.hpp"
#include "support/emulated.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

using plan::Pattern;

/// As "start+stretch countxstride countxstride/choices; ...".
std::string text_of(const std::vector<Pattern>& patterns) {
  std::string text;
  for (const Pattern& pattern : patterns) {
    text += fmt::format("{}{}+{}", text.empty() ? "" : "; ", pattern.start, pattern.stretch);
    for (const Pattern::Loop& loop : pattern.loops)
      text += fmt::format(" {}x{}{}", loop.count, loop.stride, loop.index ? fmt::format("/{}", loop.choices) : "");
  }
  return text;
}

std::string reads_of(std::string_view transfers) { return text_of(plan::accesses_of(spec_of(transfers), {}).reads); }
std::string writes_of(std::string_view transfers) { return text_of(plan::accesses_of(spec_of(transfers), {}).writes); }

std::string read_from(std::string_view shape, std::string_view view, std::string_view halo = "") {
  return reads_of(fmt::format(R"({{"dtype": "f32", "shape": [{}], "src": {{"buffer": "a", {}}}, "dst": "b"{}{}}})",
                              shape, view, halo.empty() ? "" : R"(, "halo": )", halo));
}

TEST_CASE("a pattern is a view's bytes in the order of their addresses") {
  const char* const permuted = R"({"dtype": "f16", "shape": [3, 5, 7], "src": "a", "dst": "b", "permute": [2, 0, 1]})";
  CHECK(reads_of(permuted) == "0+210");
  CHECK(writes_of(permuted) == "0+210");
  CHECK(read_from("10, 3", R"("array": [10, 8], "start": [0, 2])") == "8+12 10x32");
  CHECK(read_from("10, 3", R"("array": [10, 8], "start": [9, 4], "step": [-1, -1])") == "8+12 10x32");
  CHECK(read_from("10, 4", R"("array": [10, 8], "step": [1, 2])") == "0+4 40x8");
  CHECK(read_from("10, 4", R"("strides": [0, 1])") == "0+16");
  CHECK(read_from("10, 4", R"("strides": [1, 1])") == "0+52");
  CHECK(read_from("0, 4", R"("strides": [4, 1])").empty());
}

TEST_CASE("an index picks rows, or whole pages of them") {
  const std::string index = R"("index": {"buffer": "i", "dtype": "i32", "extent": 64)";
  CHECK(read_from("16, 3", index + "}") == "0+12 16x12/64");
  CHECK(read_from("16, 3", index + R"(, "block": 4})") == "0+48 4x48/16");
  CHECK(read_from("16, 3", index + R"(, "axis": 1})") == "0+4 3x4/64 16x256");
}

TEST_CASE("a halo reads the cells that its boundary names") {
  const auto frame = [](std::string_view boundary) {
    return read_from("10", R"("strides": [1], "offset": 2)",
                     fmt::format(R"({{"radius": [[2, 0]], "boundary": "{}", "interior": false}})", boundary));
  };
  CHECK(frame("constant").empty());
  CHECK(frame("memory") == "0+8");
  CHECK(frame("edge") == "8+4");
  CHECK(frame("symmetric") == "8+8");
  CHECK(frame("reflect") == "12+8");
  CHECK(frame("wrap") == "40+8");
  CHECK(read_from("10", R"("strides": [1])", R"({"radius": [3], "boundary": "wrap"})") == "0+40");
}

TEST_CASE("transfers that continue each other make one pattern") {
  const auto part = [](const char* source, int rows, int columns, int row, int column) {
    return fmt::format(
        R"({{"dtype": "u8", "shape": [{}, {}], "src": "{}", "dst": {{"buffer": "z", "array": [9, 20], "start": [{}, {}]}}}})",
        rows, columns, source, row, column);
  };
  CHECK(writes_of(part("a", 9, 7, 0, 13) + "," + part("b", 9, 13, 0, 0)) == "0+180");
  CHECK(writes_of(part("a", 4, 7, 0, 0) + "," + part("b", 5, 7, 4, 0)) == "0+7 9x20");
  CHECK(writes_of(part("a", 9, 7, 0, 0) + "," + part("b", 9, 7, 0, 8)) == "0+7 9x20; 8+7 9x20");
}

/// By walking the transfer as the reference does, with random indices.
plan::Coverage counted(const Spec& spec, bool written, int unit) {
  Buffers contents = random_buffers(spec, {}, 1);
  const Transfer& transfer = spec.transfers.front();
  const std::byte* source = contents[buffer_place(spec.signature, transfer.src.buffer)].data();
  std::map<int64_t, std::set<int64_t>> units;
  BoundTransfer(transfer, spec.signature, {}, spans_of(contents)).for_each_run([&](const BoundTransfer::Run& run) {
    for (int64_t k = 0; k < run.count; ++k) {
      const int64_t at =
          written ? run.destination + k * run.destination_stride : run.source - source + k * run.source_stride;
      units[at / unit].insert(at);
    }
  });
  const auto is_whole = [&](const auto& entry) { return std::ssize(entry.second) * transfer.element_bytes == unit; };
  return {static_cast<double>(units.size()), static_cast<double>(std::ranges::count_if(units, is_whole))};
}

TEST_CASE("coverage agrees with counting the units one by one") {
  const std::string index = R"("index": {"buffer": "i", "dtype": "i32", "extent": )";
  const std::vector<std::pair<std::string, std::string>> layouts{
      {"256, 123", R"("array": [256, 200], "start": [0, 77])"},
      {"256, 16", R"("array": [256, 48], "start": [0, 16])"},
      {"256, 5", R"("array": [256, 41], "start": [0, 3])"},
      {"64, 100", R"("array": [64, 333], "step": [1, 3])"},
      {"256, 60", R"("array": [256, 63])"},
      {"64, 9, 3", R"("array": [64, 40, 4], "start": [0, 20, 2], "step": [1, -2, -1])"},
      {"8000, 3", index + "16000}"},
      {"4000, 25", index + "4000}"},
      {"2000, 32", index + "9000}"},
      {"4, 4000, 2", index + R"(40000, "axis": 1})"},
  };
  for (const auto& [shape, view] : layouts) {
    for (const bool written : {false, true}) {
      const Spec spec =
          spec_of(fmt::format(R"({{"dtype": "f16", "shape": [{}], "{}": {{"buffer": "a", {}}}, "{}": "b"}})", shape,
                              written ? "dst" : "src", view, written ? "src" : "dst"));
      const plan::Accesses accesses = plan::accesses_of(spec, {});
      for (const int unit : {kSector, kLine}) {
        const plan::Coverage expected = counted(spec, written, unit);
        const plan::Coverage actual = coverage((written ? accesses.writes : accesses.reads).front(), unit);
        INFO(fmt::format("{}; written {}; unit {}", view, written, unit));
        CHECK(std::abs(actual.touched - expected.touched) <= 0.04 * expected.touched);
        CHECK(std::abs(actual.whole - expected.whole) <= 0.04 * expected.touched);
      }
    }
  }
}

}  // namespace
}  // namespace ptxdma::testing
