#include "launch_checker.hpp"

#include <doctest/doctest.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <random>

#include "ptxdma/errors.hpp"
#include "spec/reader.hpp"
#include "support/messages.hpp"

namespace {
std::atomic<int64_t> allocations = 0;
}

// Never inlined, or the compiler takes the pairing of new with free for a mistake.
[[gnu::noinline]] void* operator new(size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes == 0 ? 1 : bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace ptxdma::testing {
namespace {

/// Parameters a, b, c, d, n. The first transfer uses every other word, so its two views can interleave.
Manifest two_transfers() {
  const Spec spec = read_spec(R"({"name": "k", "sizes": {"n": {"typical": 4, "max": 100000}}, "transfers": [
      {"dtype": "u32", "shape": ["n"], "src": {"buffer": "a", "strides": [2]}, "dst": {"buffer": "b", "strides": [2]}},
      {"dtype": "u8", "shape": [9], "src": {"buffer": "c", "offset": 20}, "dst": "d"}]})");
  return {.entry = "k", .signature = spec.signature, .grid = {{.axes = {{Polynomial::size("n"), 3}}}}};
}

using Five = std::array<uint64_t, 5>;

TEST_CASE("the checker gives check_pointers' verdict, the first time and again") {
  const Manifest manifest = two_transfers();
  LaunchChecker checker(manifest);
  std::mt19937_64 random(1);
  const std::string passed = message_of<InputError>([] {});
  int accepted = 0;
  constexpr int kTrials = 4000;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Five arguments{random() % 80 * 2, random() % 40 * 4, random() % 160, random() % 160, random() % 6};
    const std::string expected = message_of<InputError>(
        [&] { check_pointers(manifest.signature, {{"n", arguments[4]}}, std::span(arguments).first(4)); });
    for (int repeat = 0; repeat < 2; ++repeat) {
      REQUIRE(message_of<InputError>([&] { checker.check(arguments); }) == expected);
    }
    accepted += expected == passed ? 1 : 0;
  }
  CHECK(accepted > kTrials / 10);
  CHECK(accepted < kTrials * 9 / 10);
}

TEST_CASE("the checker gives each size its grid, and never remembers a bad one") {
  const Manifest manifest = two_transfers();
  LaunchChecker checker(manifest);
  const auto blocks = [&](uint64_t n) { return checker.check(Five{1 << 20, 2 << 20, 3 << 20, 4 << 20, n}); };
  for (int repeat = 0; repeat < 2; ++repeat) {
    CHECK(blocks(0) == 1);
    CHECK(blocks(9) == 3);
    CHECK(blocks(10) == 4);
    CHECK_MENTIONS(message_of<InputError>([&] { blocks(100001); }), "above the maximum");
    CHECK_MENTIONS(message_of<InputError>([&] { blocks(-1); }), "below the minimum");
  }
}

TEST_CASE("with known sizes, neither fresh pointers nor known interleaved ones allocate") {
  const Manifest manifest = two_transfers();
  LaunchChecker checker(manifest);
  const Five interleaved{1000, 1004, 2000, 3000, 4};
  const int64_t at_start = allocations;
  checker.check(interleaved);
  const int64_t after_first = allocations;
  checker.check(interleaved);
  for (uint64_t base = 4096; base < 100000; base += 256)
    checker.check(Five{base + 128, base, base + 128, base + 64, 4});
  const int64_t at_end = allocations;
  CHECK(after_first > at_start);
  CHECK(at_end == after_first);
}

TEST_CASE("the checker's memory is bounded") {
  const Manifest manifest = two_transfers();
  LaunchChecker checker(manifest);
  for (uint64_t n = 2; n < 2 * LaunchChecker::kCapacity; ++n) checker.check(Five{1000, 1004, 8, 100, n});
  CHECK(checker.remembered() <= 2 * LaunchChecker::kCapacity);
}

}  // namespace
}  // namespace ptxdma::testing
