#include <doctest/doctest.h>

#include <cstring>

#include "forecast.hpp"
#include "support/emulated.hpp"
#include "support/patterns.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

bool pulls_gather(const Spec& spec) {
  return plan_for(spec, {90}).variants.front().boxes.front().tile.pulled_gather.has_value();
}

TEST_CASE("a gather among short cells is right under every policy, with a bad index at either end or none") {
  for (const char* policy : {"error", "skip", "zero"}) {
    for (const std::string& transfer : gathers_among_short_cells(policy)) {
      for (const char* schedule : {"", R"("specialized": true, "stages": 2, "tiles_per_block": 3)",
                                   R"("engine": "cp.async")", R"("engine": "bulk")"}) {
        const Emulated emulated(spec_text(transfer, {.schedule = schedule}));
        INFO(emulated.text);
        CHECK(pulls_gather(emulated.spec));
        emulated.check();
        for (const bool last : {false, true}) {
          Buffers contents = random_buffers(emulated.spec, {}, 2);
          const int32_t bad = -1;
          std::memcpy(&contents[1][last ? contents[1].size() - sizeof bad : 0], &bad, sizeof bad);
          emulated.check({}, contents);
          emulated.check({}, contents, {12, 8, 20});
        }
      }
    }
  }
}

TEST_CASE("a bad index gives zero beside a halo's constant") {
  const Emulated emulated(spec_text(R"({"dtype": "u8", "shape": [300, 200], "dst": "b",
      "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": 200, "axis": 1, "out_of_range": "zero"}},
      "halo": {"radius": [2, 0], "value": 7}})"));
  Buffers contents = random_buffers(emulated.spec, {}, 1);
  contents[1][3] = std::byte{0x80};
  emulated.check({}, contents);
}

TEST_CASE("permuting the columns of a matrix loads it by whole lines") {
  const Spec spec = spec_of(R"({"dtype": "f16", "shape": ["rows", "columns"], "dst": "b",
      "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": "columns", "axis": 1}}})",
                            {.sizes = R"("rows": 32768, "columns": 4096)"});
  const Forecast expected = forecast(spec).value();
  // A load for each cell would touch about 200, and a copy touches 4.
  CHECK(expected.per_512_bytes(expected.counts.load_lines) < 24);
  CHECK(expected.per_512_bytes(expected.counts.shared_wavefronts) < 48);
  CHECK(expected.limit == doctest::Approx(0.98).epsilon(0.02));
}

}  // namespace
}  // namespace ptxdma::testing
