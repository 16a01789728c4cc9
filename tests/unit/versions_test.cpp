#include <doctest/doctest.h>

#include "ptxdma/arguments.hpp"
#include "support/emulated.hpp"

namespace ptxdma::testing {
namespace {

constexpr std::string_view kPitched = R"({"name": "k", "sizes": {"rows": 70, "pitch": 256},
    "transfers": [{"dtype": "f16", "shape": ["rows", 200], "src": {"buffer": "a", "strides": ["pitch", 1]}, "dst": "b",
                   "permute": [1, 0]}]})";

TEST_CASE("a pitch is right on both sides of 32 bits") {
  const Emulated emulated(kPitched);
  for (const int64_t pitch :
       {int64_t{1} << 29, (int64_t{1} << 29) + 16, (int64_t{1} << 31) + 16, (int64_t{1} << 40) + 1}) {
    const SizeValues one_row{{"rows", 1}, {"pitch", pitch}};
    emulated.check(one_row, random_buffers(emulated.spec, one_row, 1));
    // With no buffers to compare, a narrowed address shows as a stray access.
    const Counts counts = sample_counts(emulated.kernel.program, emulated.kernel.manifest, emulated.spec,
                                        {{"rows", 64}, {"pitch", pitch}}, 1000);
    CHECK(counts.bytes_stored == 64 * 400);
  }
}

TEST_CASE("at its typical sizes a kernel runs about as few instructions as one for constants") {
  const auto instructions = [](const std::string& sizes, const std::string& shape) {
    const Emulated emulated(R"({"name": "k", "sizes": {)" + sizes + R"(}, "transfers": [{"dtype": "f64", "shape": )" +
                            shape +
                            R"(, "src": "a", "dst": "b", "halo": {"radius": [4, 4, 4], "boundary": "wrap"}}]})");
    const SizeValues typical = typical_sizes(emulated.spec.signature);
    const Counts counts = sample_counts(emulated.kernel.program, emulated.kernel.manifest, emulated.spec, typical, 64);
    return static_cast<double>(counts.instructions) / static_cast<double>(counts.bytes_stored);
  };
  CHECK(instructions(R"("x": 320, "y": 320, "z": 320)", R"(["z", "y", "x"])") <
        1.5 * instructions("", "[320, 320, 320]"));
}

}  // namespace
}  // namespace ptxdma::testing
