#pragma once

#include <array>

namespace ptxdma::testing {

/// Sequential, strided, indirect and halo transfers.
inline constexpr std::array kPatternsForEveryEngine{
    R"({"dtype": "u8", "shape": [70001], "src": {"buffer": "a", "offset": 3}, "dst": "b"})",
    R"({"dtype": "bf16", "shape": [131, 301], "src": "a", "dst": "b", "permute": [1, 0]})",
    R"({"dtype": "f32", "shape": [300, 20], "dst": "b",
        "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": 77, "out_of_range": "zero"}}})",
    R"({"dtype": "f32", "shape": [61, 100], "src": "a", "dst": "b", "halo": {"radius": [2, 3], "boundary": "reflect"}})",
    R"({"dtype": "u8", "shape": [61, 333], "src": "a", "dst": "b", "halo": {"radius": [2, 3], "value": 7}})",
};

}  // namespace ptxdma::testing
