#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "emulator/sampling.hpp"
#include "ptxdma/errors.hpp"
#include "support/hand_kernel.hpp"

namespace ptxdma::testing::hand {
namespace {

constexpr int kSrc = HandKernel::kSource;
constexpr int kDst = HandKernel::kDestination;

TEST_CASE("instructions count once per warp, guarded off or not, and labels and comments do not") {
  HandKernel k(3, 2);
  k.emit(k.label());
  k.emit(Comment{"Free."});
  k.emit(Trap{}, k.thread_is(1000));
  CHECK(k.counts().instructions == 2 * 3 * 4);
}

TEST_CASE("shared wavefronts follow the banks") {
  struct Case {
    int bytes;
    int stride;
    int lanes;
    int wavefronts;
  };
  const std::vector<Case> cases{
      {4, 4, 32, 1},   {4, 0, 32, 1},   {1, 1, 32, 1},   {4, 8, 32, 2},   {4, 12, 32, 1},    {4, 128, 32, 32},
      {4, 128, 5, 5},  {2, 64, 32, 16}, {4, 124, 32, 1}, {8, 8, 32, 2},   {8, 8, 16, 1},     {8, 16, 32, 4},
      {16, 16, 32, 4}, {16, 16, 9, 2},  {16, 32, 32, 8}, {16, 48, 32, 4}, {16, 128, 32, 32}, {4, 4, 0, 0},
  };
  for (const Case& c : cases) {
    INFO(c.lanes, " lanes of ", c.bytes, " bytes at stride ", c.stride);
    HandKernel k;
    k.load(k.shared(k.thread(), c.stride), c.bytes, k.threads_below(c.lanes));
    CHECK(k.counts().shared_wavefronts == c.wavefronts);
  }
  HandKernel k(2);
  k.store_junk(k.shared(k.thread(), 16));
  CHECK(k.counts().shared_wavefronts == 2 * 4);
}

TEST_CASE("loads count the sectors and lines at the emulated address") {
  const auto count = [](int stride, int misalignment) {
    HandKernel k;
    k.load(k.global(kSrc, k.thread(), stride));
    const Counts counts = k.counts({.misalignments = {misalignment}});
    return std::pair<int, int>(counts.load_sectors, counts.load_lines);
  };
  CHECK(count(4, 0) == std::pair(4, 1));
  CHECK(count(4, 4) == std::pair(5, 2));
  CHECK(count(0, 0) == std::pair(1, 1));
  CHECK(count(64, 0) == std::pair(32, 16));
}

TEST_CASE("a table load counts lines but no sectors, and a prefetch neither") {
  HandKernel k;
  k.load(k.variable({"table", {1}}));
  k.emit(Prefetch{k.global(kSrc, k.thread(), 32)});
  const Counts counts = k.counts();
  CHECK(counts.load_lines == 1);
  CHECK(counts.load_sectors == 0);
}

TEST_CASE("stores count partial sectors, and sectors that two instructions share") {
  HandKernel k(3);
  k.store_junk(k.global(kDst, k.thread(), 4));
  const Counts aligned = k.counts();
  CHECK(aligned.store_sectors == 12);
  CHECK(aligned.store_lines == 3);
  CHECK(aligned.partial_store_sectors == 0);
  CHECK(aligned.sectors_with_two_writers == 0);
  CHECK(aligned.bytes_stored == 384);

  const Counts shifted = k.counts({.misalignments = {0, 4}});
  CHECK(shifted.store_sectors == 15);
  CHECK(shifted.store_lines == 6);
  CHECK(shifted.partial_store_sectors == 6);
  CHECK(shifted.sectors_with_two_writers == 2);
}

TEST_CASE("a sector with three writers counts once") {
  HandKernel k(1, 3);
  k.store_junk(k.global(kDst, k.special(Special::block), 1), 1, k.thread_is(0));
  const Counts counts = k.counts();
  CHECK(counts.partial_store_sectors == 3);
  CHECK(counts.sectors_with_two_writers == 1);
}

TEST_CASE("the written mask marks exactly the stored bytes") {
  HandKernel k(1, 1, 31 * 100 + 2);
  k.store_junk(k.global(kDst, k.thread(), 100), 2);
  std::vector<bool> expected(k.dst.size());
  for (size_t byte = 0; byte < expected.size(); ++byte) expected[byte] = byte % 100 < 2;
  CHECK(k.run({.misalignments = {0, 250}}).written == WrittenMasks{{}, expected});
}

TEST_CASE("sampling takes distinct blocks in runs, and meets periodic edges as often as they occur") {
  const std::vector<uint32_t> all = emulator::sample_blocks(10, 99);
  CHECK(std::set(all.begin(), all.end()) == std::set<uint32_t>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9});

  // Evenly spaced groups would all start at the same place in a row of 16.
  const std::vector<uint32_t> some = emulator::sample_blocks(1 << 20, 2048);
  const std::set chosen(some.begin(), some.end());
  CHECK(chosen.size() == 2048);
  CHECK(*chosen.rbegin() < 1 << 20);
  CHECK(*chosen.rbegin() > 1'040'000);
  CHECK(std::ranges::count_if(some, [&](uint32_t block) { return chosen.contains(block + 1); }) > 1500);
  const auto edges = std::ranges::count_if(some, [](uint32_t block) { return block % 16 == 15; });
  CHECK(edges > 128 - 32);
  CHECK(edges < 128 + 32);
}

TEST_CASE("sampled counts need no buffers, however large the arrays") {
  HandKernel k(1, int64_t{1} << 30, 0);
  k.manifest.signature.footprints = {HandKernel::bytes_of("src", 0, int64_t{1} << 37),
                                     HandKernel::bytes_of("dst", 0, int64_t{1} << 37)};
  const auto address = [&](int buffer) {
    const Reg start = k.global(buffer, k.special(Special::block), 128).base;
    return Address{Space::global, k.compute(Type::b64, Op::mad_wide, k.thread(), 4, start)};
  };
  k.emit(Store{k.load(address(kSrc)), address(kDst)});
  const Counts counts = sample_counts(k.program, k.finished_manifest(), {.signature = k.manifest.signature}, {}, 10);
  CHECK(counts.instructions == 10 * 13);
  CHECK(counts.load_sectors == 40);
  CHECK(counts.bytes_stored == 1280);
}

TEST_CASE("sampled indices vary, and are in range for every use") {
  for (IndexType dtype : {IndexType::i32, IndexType::i64}) {
    // dst has 8 rows of 1024 bytes, and src holds the indices.
    HandKernel k;
    const Reg row = k.load(k.global(kSrc, k.thread(), bytes_of(dtype)))[0];
    k.store_junk(k.global(kDst, row, 1024));
    const auto sample = [&](int64_t paged_extent) {
      Spec spec{.transfers = std::vector<Transfer>(2), .signature = k.manifest.signature};
      spec.transfers[0].src.index = Index{.buffer = "src", .dtype = dtype, .extent = 1000};
      spec.transfers[1].dst.index = Index{.buffer = "src", .dtype = dtype, .extent = paged_extent, .block = 16};
      return sample_counts(k.program, k.finished_manifest(), spec, {}, 1);
    };
    CHECK(sample(8 * 16).store_sectors >= 6);
    CHECK_MENTIONS(message_of<InternalError>([&] { sample(64 * 16); }), "stray access");
  }
}

}  // namespace
}  // namespace ptxdma::testing::hand
