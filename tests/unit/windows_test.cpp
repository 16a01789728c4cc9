#include "spec/windows.hpp"

#include <algorithm>
#include <random>

#include <doctest/doctest.h>
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

int windows_holding(const std::vector<Window>& windows, const std::array<int64_t, 3>& cell) {
  return static_cast<int>(std::ranges::count_if(windows, [&](const Window& window) {
    return std::ranges::equal(window, cell, [](const WindowAxis& axis, int64_t coordinate) {
      return coordinate >= axis.first.evaluate({}) && coordinate < (axis.first + axis.count).evaluate({});
    });
  }));
}

TEST_CASE("windows hold each written cell once, and none is empty") {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int64_t>(random() % limit); };
  Transfer transfer;
  transfer.permute = {0, 1, 2};
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    transfer.shape = {1 + below(2), 1 + below(2), 1 + below(2)};
    transfer.halo = {{{below(2), below(3)}, {below(2), below(2)}, {below(3), below(2)}}};
    transfer.halo.corners = trial % 2 == 0;
    transfer.halo.interior = trial % 4 < 2;
    std::ranges::next_permutation(transfer.permute);
    const std::vector<Window> windows = written_windows(transfer);
    for (const Window& window : windows)
      REQUIRE_FALSE(std::ranges::contains(window, Polynomial(0), &WindowAxis::count));

    for (int number = 0; number < 8 * 8 * 8; ++number) {
      const std::array<int64_t, 3> cell{number / 64 - 3, number / 8 % 8 - 3, number % 8 - 3};
      int axes_in_halo = 0;
      bool padded = true;
      for (int axis = 0; axis < 3; ++axis) {
        const int64_t extent = transfer.shape[axis].evaluate({});
        const auto [before, after] = transfer.halo.radius[axis];
        axes_in_halo += cell[axis] < 0 || cell[axis] >= extent ? 1 : 0;
        padded = padded && cell[axis] >= -before && cell[axis] < extent + after;
      }
      const bool written =
          padded && (axes_in_halo > 0 || transfer.halo.interior) && (axes_in_halo < 2 || transfer.halo.corners);
      REQUIRE(windows_holding(windows, cell) == (written ? 1 : 0));
    }
  }
}

TEST_CASE("windows keep the destination's rows whole") {
  const auto windows = [](std::string_view permute, std::string_view flag) {
    const Spec spec = spec_of(fmt::format(R"({{"dtype": "u8", "shape": [10, 20], "src": "x", "dst": "y", "permute": {},
        "halo": {{"radius": [[1, 0], [0, 2]], "{}": false}}}})",
                                          permute, flag));
    std::string text;
    for (const Window& window : written_windows(spec.transfers[0])) {
      text += fmt::format("[{} x {}]", window[0].count.str(), window[1].count.str());
    }
    return text;
  };
  CHECK(windows("[0, 1]", "interior") == "[10 x 2][1 x 22]");
  CHECK(windows("[1, 0]", "interior") == "[1 x 20][11 x 2]");
  CHECK(windows("[0, 1]", "corners") == "[10 x 22][1 x 20]");
}

}  // namespace
}  // namespace ptxdma::testing
