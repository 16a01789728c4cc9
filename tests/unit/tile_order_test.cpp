#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "spec/reader.hpp"
#include "support/emulated.hpp"
#include "support/random_spec.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

plan::TileOrder order_for(std::string_view keys) {
  const Spec spec = spec_of(transfer_of(keys));
  return plan_for(spec, {90}).variants.front().boxes.front().tile.order;
}

TEST_CASE("tiles follow the destination where the cache holds what they share") {
  const plan::TileOrder order =
      order_for(R"("dtype": "f16", "shape": [11585, 11587], "src": "a", "dst": "b", "permute": [1, 0])");
  CHECK(order.axes == std::vector{0, 1, 2});
  CHECK(order.banded_axis == -1);
}

TEST_CASE("planes that are read again are walked in bands") {
  for (const char* keys : {R"("src": {"buffer": "a", "strides": [0, 1]})",
                           R"("src": "a", "halo": {"radius": [3, 0], "boundary": "wrap"})"}) {
    CAPTURE(keys);
    const plan::TileOrder order =
        order_for(fmt::format(R"("dtype": "f32", "shape": [64, 16000000], "dst": "b", {})", keys));
    CHECK(order.refetched < 0.02);
    CHECK((order.banded_axis >= 0 || !std::ranges::is_sorted(order.axes)));
  }
}

// Only arrays larger than the cache get another order, and those are too slow to emulate.
TEST_CASE("any order of the tiles gives the same result") {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Emulated emulated(random_spec(seed, {.least_bytes = 20'000}));
    plan::Plan plan = plan_for(emulated.spec, {90});
    std::mt19937_64 random(seed);
    for (plan::Variant& variant : plan.variants) {
      for (plan::BoxPlan& box : variant.boxes) {
        plan::TileOrder& order = box.tile.order;
        std::ranges::shuffle(order.axes, random);
        order.banded_axis = static_cast<int>(random() % order.axes.size());
        order.band = 2 + static_cast<int64_t>(random() % 3);
      }
    }
    emulated.kernel = compile(emulated.spec, plan, {90});
    emulated.check();
    SizeValues smaller;
    for (const SizeParam& size : emulated.spec.signature.sizes) smaller[size.name] = size.typical * 2 / 3;
    if (!smaller.empty()) emulated.check(smaller, random_buffers(emulated.spec, smaller, seed));
  }
}

}  // namespace
}  // namespace ptxdma::testing
