#include <doctest/doctest.h>
#include <fmt/format.h>

#include "explain.hpp"
#include "forecast.hpp"
#include "spec/reader.hpp"
#include "support/messages.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

Forecast forecast_of(std::string_view keys) {
  const Spec spec = spec_of(transfer_of(keys));
  return forecast(spec).value();
}

constexpr std::string_view kCopy = R"("dtype": "f32", "shape": [67108864], "src": "a", "dst": "b")";
constexpr std::string_view kColumns = R"("dtype": "f16", "shape": [1048576, 123], "src": "a",
    "dst": {"buffer": "b", "array": [1048576, 200], "start": [0, 77]})";
constexpr std::string_view kShortRows = R"("dtype": "f16", "shape": [4194304, 32], "dst": "b",
    "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": 16777216}})";

TEST_CASE("the predicted limit is near what the limit kernels reach on an H200") {
  CHECK(forecast_of(kCopy).limit == doctest::Approx(0.99).epsilon(0.02));
  CHECK(forecast_of(kColumns).limit == doctest::Approx(0.65).epsilon(0.05));
  CHECK(forecast_of(kShortRows).limit == doctest::Approx(0.76).epsilon(0.03));
}

TEST_CASE("a forecast names what binds") {
  CHECK(forecast_of(kCopy).bound == Bound::dram);
  CHECK(forecast_of(kShortRows).bound == Bound::dram);
  CHECK(forecast_of(kColumns).bound == Bound::partial_sectors);
  const Forecast busy = forecast_of(R"("dtype": "u8", "shape": [4000000, 59], "dst": "b", "permute": [1, 0],
      "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i64", "extent": 5000}})");
  CHECK(busy.bound == Bound::instructions);
  CHECK(busy.speed < 0.9 * busy.limit);
}

TEST_CASE("explain's advice on a pitch, once taken, brings the limit that it promised") {
  const std::string before = explain(spec_of(transfer_of(kColumns)), {90});
  CHECK_MENTIONS(before, "bound by partial sectors", "a pitch of 416 bytes", "halo fill 256");
  const std::string_view taken =
      R"("dtype": "f16", "shape": [1048576, 123], "src": "a", "halo": {"radius": [0, [0, 5]]},
      "dst": {"buffer": "b", "array": [1048576, 208], "start": [0, 80]})";
  const size_t promise = before.find("becomes ");
  REQUIRE(promise != std::string::npos);
  CHECK(100 * forecast_of(taken).limit == doctest::Approx(std::stod(before.substr(promise + 8))).epsilon(0.03));
}

TEST_CASE("explain's advice to invert a scatter among columns, once taken, is several times faster") {
  const auto permuted = [](std::string_view indexed, std::string_view plain) {
    return fmt::format(R"("dtype": "f16", "shape": [32768, 4096], "{}": "b",
        "{}": {{"buffer": "a", "index": {{"buffer": "i", "dtype": "i32", "extent": 4096, "axis": 1}}}})",
                       plain, indexed);
  };
  CHECK_MENTIONS(explain(spec_of(transfer_of(permuted("dst", "src"))), {90}), "invert it and gather");
  CHECK(forecast_of(permuted("src", "dst")).speed > 3 * forecast_of(permuted("dst", "src")).speed);
}

TEST_CASE("a plain copy gets no advice, and an empty one no forecast") {
  CHECK(explain(spec_of(transfer_of(kCopy)), {90}).find("Advice") == std::string::npos);
  CHECK_MENTIONS(explain(spec_of(transfer_of(R"("dtype": "u8", "shape": [0], "src": "a", "dst": "b")")), {90}),
                 "moves nothing");
}

}  // namespace
}  // namespace ptxdma::testing
