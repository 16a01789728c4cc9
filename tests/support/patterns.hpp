#pragma once

#include <fmt/format.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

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

/// Interleaved planes of odd length, whose words are read in rotated order.
inline constexpr std::array kSplitsIntoOddPlanes{
    R"({"dtype": "u8", "shape": [30001, 4], "src": "a", "dst": "b", "permute": [1, 0]})",
    R"({"dtype": "u8", "shape": [10003, 8], "src": "a", "dst": "b", "permute": [1, 0]})",
    R"({"dtype": "u8", "shape": [3, 5001, 12], "src": "a", "dst": "b", "permute": [0, 2, 1]})",
    R"({"dtype": "u8", "shape": [30001, 4], "src": {"buffer": "a", "strides": [-4, 1], "offset": 120001},
        "dst": "b", "permute": [1, 0]})",
    R"({"dtype": "u8", "shape": [30001, 4], "src": "a", "dst": "b", "permute": [1, 0],
        "halo": {"radius": [3, 0], "boundary": "reflect"}})",
};

/// Transfers whose tiles hold every cell that the index could choose.
inline std::vector<std::string> gathers_among_short_cells(std::string_view policy) {
  struct Gather {
    const char* transfer;
    const char* view;
    const char* index;
  };
  std::vector<std::string> transfers;
  for (const auto& [transfer, view, index] : {
           Gather{R"("dtype": "f16", "shape": [70, 1024])", "", R"("extent": 1024)"},
           {R"("dtype": "f32", "shape": [101, 533])", "", R"("extent": 701)"},
           {R"("dtype": "u8", "shape": [9001, 3])", "", R"("extent": 4)"},
           {R"("dtype": "u8", "shape": [33, 640, 3])", "", R"("extent": 500)"},
           {R"("dtype": "f32", "shape": [64, 999])", R"("strides": [1200, -1], "offset": 1100,)", R"("extent": 1001)"},
           {R"("dtype": "u8", "shape": [64, 1000])", "", R"("extent": 1005, "block": 2, "start": 1)"},
           {R"("dtype": "f16", "shape": [700, 48], "permute": [1, 0])", R"("strides": [1, 0],)", R"("extent": 77)"},
           {R"("dtype": "u8", "shape": [700, 48], "permute": [1, 0])", "", R"("extent": 40)"},
           {R"("dtype": "f16", "shape": [60, 896], "halo": {"radius": [3, 0], "boundary": "wrap"})", "",
            R"("extent": 896)"},
       }) {
    transfers.push_back(fmt::format(
        R"({{{}, "dst": "b", "src": {{"buffer": "a", {}
            "index": {{"buffer": "i", "dtype": "i32", "axis": 1, "out_of_range": "{}", {}}}}}}})",
        transfer, view, policy, index));
  }
  return transfers;
}

}  // namespace ptxdma::testing
