#include <doctest/doctest.h>

#include "forecast.hpp"
#include "support/emulated.hpp"
#include "support/patterns.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

TEST_CASE("words whose pieces are read in rotated order come out in the right one") {
  for (const char* transfer : kSplitsIntoOddPlanes) {
    for (const char* schedule : {"", R"("specialized": true, "stages": 2, "tiles_per_block": 3)"}) {
      const Emulated emulated(spec_text(transfer, {.schedule = schedule}));
      INFO(emulated.text);
      CHECK(plan_for(emulated.spec, {90}).variants.front().boxes.front().store.rotation_period > 0);
      emulated.check();
      emulated.check({}, random_buffers(emulated.spec, {}, 2), {3, 5});
    }
  }
}

TEST_CASE("splitting bytes into planes of odd length keeps to an SM's budget, and loads them once") {
  for (const int planes : {2, 3, 4, 6, 8, 12, 16, 24}) {
    INFO(planes);
    const Forecast expected =
        forecast(
            spec_of(fmt::format(
                R"({{"dtype": "u8", "shape": [10000019, {}], "src": "a", "dst": "b", "permute": [1, 0]}})", planes)))
            .value();
    CHECK(expected.per_512_bytes(expected.counts.shared_wavefronts) <= 48);
    CHECK(expected.per_512_bytes(expected.counts.instructions) <= 120);
    CHECK(expected.per_512_bytes(expected.counts.load_sectors) < 20);
  }
}

}  // namespace
}  // namespace ptxdma::testing
