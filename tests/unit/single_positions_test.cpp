#include <doctest/doctest.h>
#include <fmt/format.h>

#include "kernel.hpp"
#include "support/emulated.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

TEST_CASE("an indexed axis of one position does not cut the runs around it") {
  for (const char* views : {
           R"("dst": "b", "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": 5, "axis": 1}})",
           R"("src": "a", "dst": {"buffer": "b", "strides": [97, 291000, 1],
                                  "index": {"buffer": "i", "dtype": "i32", "extent": 5, "axis": 1}})",
       }) {
    const Emulated emulated(spec_text(fmt::format(R"({{"dtype": "u8", "shape": [3000, 1, 97], {}}})", views)));
    INFO(emulated.text);
    emulated.check();
    CHECK(plan_for(emulated.spec, {90}).variants.front().boxes.front().tile.run_bytes > 1000);
  }
}

}  // namespace
}  // namespace ptxdma::testing
