#include <fmt/ranges.h>

#include <doctest/doctest.h>
#include "support/messages.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

constexpr std::string_view kTooMuch = "too much work to multiply out";
constexpr std::string_view kSizes = R"("a": 0, "b": 0, "c": 0, "d": 0, "e": 0, "f": 0, "g": 0)";
/// 128 terms.
constexpr std::string_view kWide = "(a+1)*(b+1)*(c+1)*(d+1)*(e+1)*(f+1)*(g+1)";

std::string repeated(const std::string& part, size_t times, std::string_view separator) {
  return fmt::format("{}", fmt::join(std::vector(times, part), separator));
}

std::string copies(const std::string& shape, size_t transfers) {
  std::vector<std::string> all;
  while (all.size() < transfers) {
    all.push_back(fmt::format(R"({{"dtype": "u8", "shape": [{}], "src": "x", "dst": "y{}"}})", shape, all.size()));
  }
  return fmt::format("{}", fmt::join(all, ", "));
}

TEST_CASE("expressions that are each allowed are refused when together they take too much work") {
  const std::string extent = fmt::format("\"{}*{}\"", kWide, repeated("1", 1000, "*"));
  CHECK(refusal_of([&] { spec_of(copies(extent, 1), {.sizes = kSizes}); }) == kNothingThrown);
  CHECK_MENTIONS(refusal_of([&] { spec_of(copies(extent, 256), {.sizes = kSizes}); }), "transfers[", kTooMuch);

  // Here the text is short, and the work is in the strides.
  const std::string shape = fmt::format("{}, \"{}\"", repeated("1", 31, ", "), kWide);
  CHECK_MENTIONS(refusal_of([&] { spec_of(copies(shape, 256), {.sizes = kSizes}); }), kTooMuch);
}

TEST_CASE("the copies of a shape that go with each rule count as work") {
  const std::string shape = repeated(fmt::format("\"{}\"", kWide), 32, ", ");
  const std::string view = fmt::format(R"({{"buffer": "x", "array": [{}]}})", repeated("1", 32, ", "));
  const std::string transfer =
      fmt::format(R"({{"dtype": "u8", "shape": [{}], "src": {}, "dst": {}}})", shape, view, view);
  CHECK_MENTIONS(refusal_of([&] { spec_of(repeated(transfer, 8, ", "), {.sizes = kSizes}); }), kTooMuch);
}

TEST_CASE("one expression has a budget too, and the next starts afresh") {
  const std::string costly = fmt::format("{}*{}*{}", kWide, std::string(4000, 'n'), repeated("1", 4000, "*"));
  CHECK_MENTIONS(refusal_of([&] { Polynomial::parse(costly); }), kTooMuch);
  CHECK(Polynomial::parse(kWide).terms().size() == 128);
}

TEST_CASE("the most transfers, at the highest rank, fit the budget") {
  const std::string shape = repeated(R"("a", "b", "c", "d + 1")", 8, ", ");
  CHECK(spec_of(copies(shape, 256), {.sizes = kSizes}).transfers.size() == 256);
}

}  // namespace
}  // namespace ptxdma::testing
