#include "ptxdma/detail/overlap.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace ptxdma {
namespace {

/// Sorted, with repeats.
std::vector<int64_t> bytes_in(const ByteBox& box) {
  std::vector<int64_t> bytes;
  for (int64_t k = 0; k < box.element_bytes; ++k) bytes.push_back(box.first + k);
  for (const ByteBox::Axis& axis : box.axes) {
    const std::vector<int64_t> slice = bytes;
    for (int64_t k = 1; k < axis.extent; ++k) {
      for (const int64_t byte : slice) bytes.push_back(byte + k * axis.stride);
    }
  }
  std::ranges::sort(bytes);
  return bytes;
}

int64_t below(std::mt19937_64& random, int64_t limit) { return static_cast<int64_t>(random() % limit); }

ByteBox random_box(std::mt19937_64& random) {
  ByteBox box{below(random, 60), int64_t{1} << below(random, 3), {}};
  const int64_t unit = below(random, 2) == 0 ? 1 : box.element_bytes;
  for (int64_t rank = below(random, 4); rank >= 0; --rank)
    box.axes.push_back({1 + below(random, 5), unit * below(random, 50)});
  return box;
}

TEST_CASE("overlap agrees with brute force") {
  std::mt19937_64 random(1);
  int overlapping = 0;
  constexpr int kTrials = 20000;
  for (int trial = 0; trial < kTrials; ++trial) {
    CAPTURE(trial);
    const ByteBox a = random_box(random);
    const ByteBox b = random_box(random);
    const std::vector<int64_t> a_bytes = bytes_in(a);
    const bool shared =
        std::ranges::any_of(bytes_in(b), [&](int64_t byte) { return std::ranges::binary_search(a_bytes, byte); });
    const bool repeated = std::ranges::adjacent_find(a_bytes) != a_bytes.end();
    REQUIRE(OverlapSearch().between(a, b) == (shared ? Overlap::yes : Overlap::no));
    REQUIRE(OverlapSearch().within(a) == (repeated ? Overlap::yes : Overlap::no));
    overlapping += shared ? 1 : 0;
  }
  CHECK(overlapping > kTrials / 4);
  CHECK(overlapping < kTrials * 3 / 4);
}

/// Strides so unrelated that only trying their sums can tell.
ByteBox irregular_box(std::mt19937_64& random) {
  ByteBox box;
  for (int axis = 0; axis < 32; ++axis) box.axes.push_back({2, (int64_t{1} << 48) + below(random, int64_t{1} << 48)});
  return box;
}

TEST_CASE("boxes of one large array are decided exactly, even with the search's budget spent") {
  std::mt19937_64 random(2);
  OverlapSearch search;
  REQUIRE(search.within(irregular_box(random)) == Overlap::undecided);

  for (int trial = 0; trial < 3000; ++trial) {
    CAPTURE(trial);
    const int64_t rank = 1 + below(random, 16);
    ByteBox boxes[2] = {{0, 4, {}}, {0, 4, {}}};
    int64_t pitch = 4;
    bool meet_on_every_axis = true;
    for (int64_t axis = 0; axis < rank; ++axis) {
      const int64_t extent = 2 + below(random, int64_t{1} << std::min<int64_t>(44 / rank, 12));
      std::vector<int> covers(extent);
      for (ByteBox& box : boxes) {
        const int64_t start = below(random, 3) == 0 ? below(random, extent) : 0;
        const int64_t step = 1 + below(random, 6);
        const int64_t count = 1 + below(random, (extent - 1 - start) / step + 1);
        for (int64_t k = 0; k < count; ++k) ++covers[start + k * step];
        box.first += start * pitch;
        box.axes.push_back({count, step * pitch});
      }
      meet_on_every_axis = meet_on_every_axis && std::ranges::contains(covers, 2);
      pitch *= extent;
    }
    REQUIRE(search.between(boxes[0], boxes[1]) == (meet_on_every_axis ? Overlap::yes : Overlap::no));
    REQUIRE(search.within(boxes[0]) == Overlap::no);
  }
}

}  // namespace
}  // namespace ptxdma
