#include <doctest/doctest.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <random>

#include "arithmetic.hpp"
#include "forecast.hpp"
#include "ptxdma/arguments.hpp"
#include "spec/bound_transfer.hpp"
#include "spec/reader.hpp"
#include "support/emulated.hpp"
#include "support/random_spec.hpp"

namespace ptxdma::testing {
namespace {

/// PTXDMA_FIRST_SEED moves every test here to fresh layouts.
void for_each_seed(int count, const std::function<void(uint64_t)>& test) {
  const char* chosen = std::getenv("PTXDMA_FIRST_SEED");
  const uint64_t first = chosen != nullptr ? std::stoull(chosen) : 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    test(seed);
  }
}

std::vector<int> random_misalignments(const Signature& signature, std::mt19937_64& random) {
  std::vector<int> misalignments;
  for (const BufferParam& buffer : signature.buffers)
    misalignments.push_back(static_cast<int>(random() * buffer.align % 256));
  return misalignments;
}

SizeValues random_sizes(const Signature& signature, std::mt19937_64& random) {
  SizeValues sizes;
  for (const SizeParam& size : signature.sizes) {
    const int64_t most = random() % 4 == 0 ? 2 : size.typical + 3;
    sizes[size.name] = most - static_cast<int64_t>(random() % (random() % 2 == 0 ? most + 1 : 3));
  }
  return sizes;
}

void spoil_some_indices(const Spec& spec, Buffers& contents, std::mt19937_64& random) {
  for (const Transfer& transfer : spec.transfers) {
    for (const View* view : {&transfer.src, &transfer.dst}) {
      if (!view->index) continue;
      std::vector<std::byte>& table = contents[buffer_place(spec.signature, view->index->buffer)];
      const size_t bytes = bytes_of(view->index->dtype);
      for (uint64_t spoiled = random() % 4; spoiled > 0 && !table.empty(); --spoiled) {
        const int64_t value = random() % 2 == 0 ? -1 : int64_t{1} << (bytes * 8 - 2);
        std::memcpy(&table[random() % (table.size() / bytes) * bytes], &value, bytes);
      }
    }
  }
}

int64_t sectors_written_in_part(const std::vector<bool>& written, int misalignment) {
  std::vector<int> bytes(written.size() / kSector + 10);
  for (size_t k = 0; k < written.size(); ++k) bytes[(k + misalignment) / kSector] += written[k] ? 1 : 0;
  return std::ranges::count_if(bytes, [](int count) { return count % kSector != 0; });
}

TEST_CASE("random specs match the reference, whatever their sizes, pointers and indices") {
  for_each_seed(600, [](uint64_t seed) {
    const Emulated emulated(random_spec(seed));
    emulated.check();
    std::mt19937_64 random(seed);
    for (const bool misaligned : {false, true}) {
      const Signature& signature = emulated.spec.signature;
      const SizeValues sizes = random_sizes(signature, random);
      Buffers contents = random_buffers(emulated.spec, sizes, seed);
      spoil_some_indices(emulated.spec, contents, random);
      emulated.check(sizes, contents, misaligned ? random_misalignments(signature, random) : std::vector<int>());
    }
  });
}

TEST_CASE("random layouts keep to an SM's budget where their runs allow") {
  constexpr int64_t kLongStretch = 256;
  int judged = 0;
  for_each_seed(200, [&](uint64_t seed) {
    const std::string text = random_spec(
        seed, {.all_features = false, .random_schedule = false, .least_bytes = 1 << 26, .most_bytes = 1 << 28});
    const Spec spec = read_spec(text);
    const plan::Plan plan = plan_for(spec, {90});
    // The budget is for bytes that are dense on both sides; gaps and short stretches slow the memory down too.
    const plan::Layout& layout = plan.variants.front().boxes.front().layout;
    const plan::AxisLayout& last = layout.axes[layout.chain - 1];
    if (layout.dense_source_bytes() < kLongStretch || last.extent * last.dst_stride < kLongStretch) return;
    ++judged;
    const Forecast expected = forecast(spec, plan, compile(spec, plan, {90})).value();
    // Partial sectors leave the SM more time for each byte.
    const double pace = expected.counts.partial_store_sectors > 0 ? std::min(1.0, expected.limit) : 1;
    INFO(text);
    CHECK(pace * expected.per_512_bytes(expected.counts.instructions) <= 120);
    CHECK(pace * expected.per_512_bytes(expected.counts.shared_wavefronts) <= 48);
  });
  CHECK(judged > 80);
}

TEST_CASE("one instruction writes each sector that the view covers whole") {
  for_each_seed(300, [](uint64_t seed) {
    const Emulated emulated(random_spec(seed, {.all_features = false, .least_bytes = 2000}));
    INFO(emulated.text);
    std::mt19937_64 random(seed);
    for (const auto& misalignments : {std::vector{0, 0}, random_misalignments(emulated.spec.signature, random)}) {
      const Emulation emulation = emulated.check({}, random_buffers(emulated.spec, {}, seed), misalignments);
      if (emulation.fault) continue;
      CHECK(emulation.counts.sectors_with_two_writers <=
            sectors_written_in_part(emulation.written[1], misalignments[1]));
    }
  });
}

}  // namespace
}  // namespace ptxdma::testing
