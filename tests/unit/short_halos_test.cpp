#include <doctest/doctest.h>
#include <fmt/format.h>

#include "forecast.hpp"
#include "spec/reader.hpp"
#include "support/emulated.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

std::string padded(std::string_view keys, std::string_view halo) {
  return spec_text(fmt::format(R"({{"dst": "b", {}, "halo": {{{}}}}})", keys, halo));
}

TEST_CASE("the halo of a short axis is right under every boundary, alone and beside a long one") {
  for (const char* boundary : {R"("value": 77)", R"("boundary": "edge")", R"("boundary": "reflect")",
                               R"("boundary": "symmetric")", R"("boundary": "wrap")"}) {
    for (const char* radius : {"[0, 0, [0, 1]]", "[0, 0, [9, 4]]", "[1, 2, [1, 1]]", "[0, 1, [4, 8]]"}) {
      for (const char* keys :
           {R"("dtype": "u8", "shape": [5, 700, 3], "src": "a")", R"("dtype": "c128", "shape": [90, 2, 3], "src": "a")",
            R"("dtype": "u8", "shape": [5, 90, 20], "src": "a")",
            R"("dtype": "f16", "shape": [90, 7, 7], "src": "a", "permute": [2, 0, 1])",
            R"("dtype": "f32", "shape": [9, 61, 5], "src": {"buffer": "a", "strides": [400, 6, -1], "offset": 4})"}) {
        const Emulated emulated(padded(keys, fmt::format(R"("radius": {}, {})", radius, boundary)));
        emulated.check();
        const int element = emulated.spec.transfers.front().element_bytes;
        emulated.check({}, random_buffers(emulated.spec, {}, 2), {element, 3 * element});
      }
    }
  }
}

TEST_CASE("a folded halo of one repeated cell costs what the broadcast does") {
  const auto instructions = [](const std::string& text) {
    return forecast(read_spec(text)).value().counts.instructions;
  };
  const auto broadcast = instructions(
      spec_text(R"({"dtype": "u8", "shape": [999, 47], "src": {"buffer": "a", "strides": [1, 0]}, "dst": "b"})"));
  for (const char* boundary : {"edge", "reflect", "symmetric", "wrap"}) {
    for (const auto& [keys, radius] :
         {std::pair(R"("dtype": "u8", "shape": [999, 1], "src": "a")", "[40, 6]"),
          {R"("dtype": "u8", "shape": [999, 41], "src": {"buffer": "a", "strides": [1, 0]})", "3"}}) {
      const std::string text = padded(keys, fmt::format(R"("radius": [0, {}], "boundary": "{}")", radius, boundary));
      Emulated(text).check();
      CHECK(instructions(text) == broadcast);
    }
  }
}

TEST_CASE("a broadcast inside a constant halo is right, and loads its cell once a tile") {
  for (const char* keys : {R"("dtype": "u8", "shape": [3, 40001])", R"("dtype": "f64", "shape": [9, 3])",
                           R"("dtype": "f16", "shape": [17, 900], "permute": [1, 0])"}) {
    for (const char* radius : {"[0, [9, 4]]", "[1, [0, 1]]", "[0, [20000, 0]]"}) {
      for (const char* strides : {"[1, 0]", "[0, 0]"}) {
        const Emulated emulated(padded(fmt::format(R"({}, "src": {{"buffer": "a", "strides": {}}})", keys, strides),
                                       fmt::format(R"("radius": {}, "value": 77)", radius)));
        emulated.check();
      }
    }
  }
  const std::string text =
      padded(R"("dtype": "u8", "shape": [99999999], "src": {"buffer": "a", "strides": [0]})", R"("radius": [9])");
  const Forecast expected = forecast(read_spec(text)).value();
  CHECK(expected.per_512_bytes(expected.counts.load_sectors) < 0.2);
  CHECK(expected.per_512_bytes(expected.counts.instructions) < 130);
}

TEST_CASE("tiny images find their cells and the halo's constant by a table") {
  for (const auto& [shape, radius] : {std::pair("[999, 3, 3, 3]", "[0, 2, 2, 0]"),
                                      {"[999, 13, 13]", "[1, 1, 1]"},
                                      {"[999, 7, 7, 3]", "[0, [2, 1], 2, 0]"}}) {
    const Emulated emulated(padded(fmt::format(R"("dtype": "u8", "shape": {}, "src": "a")", shape),
                                   fmt::format(R"("radius": {}, "value": 77)", radius)));
    INFO(emulated.text);
    const plan::BoxPlan box = plan_for(emulated.spec, {90}).variants.front().boxes.front();
    CHECK(box.store.table);
    CHECK(box.pulls_constant());
    emulated.check();
    emulated.check({}, random_buffers(emulated.spec, {}, 2), {5, 3});
  }
}

TEST_CASE("adding a channel to an image loads each sector once") {
  const Spec spec = read_spec(
      padded(R"("dtype": "u8", "shape": [4000, 4000, 3], "src": "a")", R"("radius": [0, 0, [0, 1]], "value": 255)"));
  const Forecast expected = forecast(spec).value();
  CHECK(expected.per_512_bytes(expected.counts.load_sectors) == doctest::Approx(12).epsilon(0.05));
  CHECK(expected.per_512_bytes(expected.counts.instructions) < 60);
}

TEST_CASE("padding short rows of bytes keeps to an SM's budget") {
  for (const auto& [shape, radius] : {std::pair("[2000000, 100]", "[0, [0, 28]]"), {"[3000000, 64]", "[1, [3, 0]]"}}) {
    const Forecast expected = forecast(read_spec(padded(fmt::format(R"("dtype": "u8", "shape": {}, "src": "a")", shape),
                                                        fmt::format(R"("radius": {})", radius))))
                                  .value();
    CHECK(expected.per_512_bytes(expected.counts.instructions) < 100);
  }
}

}  // namespace
}  // namespace ptxdma::testing
