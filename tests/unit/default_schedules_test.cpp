#include <doctest/doctest.h>

#include "support/emulated.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

plan::Team team_of(std::string_view transfer, std::string_view schedule = "", int arch = 90) {
  return plan_for(spec_of(transfer, {.schedule = schedule}), {arch}).team;
}

TEST_CASE("loads fetch beyond short rows only where other tiles want those bytes") {
  constexpr std::string_view kDense =
      R"({"dtype": "f32", "shape": [4096, 4096], "src": "a", "dst": "b", "permute": [1, 0]})";
  CHECK(team_of(kDense).load_cache == LoadCache::l2_256);
  CHECK(team_of(kDense, "", 75).load_cache == LoadCache::standard);
  CHECK(team_of(kDense, R"("load_cache": "default")").load_cache == LoadCache::standard);
  for (const char* wasteful : {
           R"({"dtype": "f32", "shape": [500000, 32], "src": {"buffer": "a", "strides": [1024, 1]}, "dst": "b"})",
           R"({"dtype": "f32", "shape": [500000, 32], "dst": "b",
               "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": 900000}}})",
       }) {
    CHECK(team_of(wasteful).load_cache == LoadCache::standard);
  }
}

TEST_CASE("large transfers get a block shaped for their work, unless the schedule has a say") {
  struct Case {
    const char* transfer;
    int warps;
  };
  for (const auto& [transfer, warps] : {
           Case{R"({"dtype": "u8", "shape": [3, 3000001], "src": "a", "dst": "b", "permute": [1, 0]})", 2},
           {R"({"dtype": "f32", "shape": [2200, 1024], "dst": "b",
                "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": 3000}}})",
            2},
           {R"({"dtype": "f32", "shape": [32, 9, 8, 32, 32], "src": "a", "dst": "b", "permute": [4, 3, 2, 1, 0]})", 16},
       }) {
    INFO(std::string(transfer));
    CHECK(team_of(transfer).dma_warps == warps);
    CHECK(team_of(transfer, R"("dma_warps": 3)").dma_warps == 3);
    CHECK(team_of(transfer, R"("specialized": true)").specialized);
    Emulated(spec_text(transfer)).check();
  }
}

}  // namespace
}  // namespace ptxdma::testing
