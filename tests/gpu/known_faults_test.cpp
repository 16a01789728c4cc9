// Each case is a kind of fault that has shipped in a widely used GPU library.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>

#include "gpu/harness.hpp"
#include "support/messages.hpp"

namespace ptxdma::testing {
namespace {

constexpr size_t kIndexBuffer = 1;

std::string gather(std::string_view policy) {
  return fmt::format(R"({{"dtype": "f32", "shape": [300, 25], "dst": "b", "src": {{"buffer": "a",
                          "index": {{"buffer": "i", "dtype": "i64", "extent": 40, "out_of_range": "{}"}}}}}})",
                     policy);
}

TEST_CASE("index times stride does not wrap at 31 or 32 bits") {
  constexpr size_t kRowBytes = 576;
  const std::array<int32_t, 3> rows{4'000'000, 7, 7'500'000};
  const GpuKernel kernel(spec_text(R"({"dtype": "u8", "shape": [3, 576], "dst": "b",
      "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": 7500001}}})"));
  const Stream stream;
  const cli::DeviceBuffers device(kernel.job.spec.signature, cli::buffer_lengths(kernel.job));
  std::vector<std::byte> expected(rows.size() * kRowBytes);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = static_cast<std::byte>(1 + i % 251);
  for (size_t i = 0; i < rows.size(); ++i) {
    upload(stream, device.pointers()[0] + rows[i] * kRowBytes, std::span(expected).subspan(i * kRowBytes, kRowBytes));
  }
  upload(stream, device.pointers()[kIndexBuffer], std::as_bytes(std::span(rows)));

  kernel.module.launch(stream, device.pointers(), {});
  kernel.module.synchronize(stream);
  std::vector<std::byte> found(expected.size());
  download(stream, found, device.pointers()[2]);
  CHECK((found == expected));
}

TEST_CASE("scattered rows whose alignment differs from their source's") {
  check_on_gpu(spec_text(R"({"dtype": "bf16", "shape": [1000, 46], "src": "a",
      "dst": {"buffer": "b", "index": {"buffer": "i", "dtype": "i64", "extent": 1500}}})"));
}

TEST_CASE("a transpose with more than 65,535 tiles along one axis" * doctest::test_suite("large")) {
  check_on_gpu(spec_text(R"({"dtype": "f32", "shape": [1048561, 4], "src": "a", "dst": "b", "permute": [1, 0]})"));
}

TEST_CASE("a transpose into a slice leaves the rest of the array alone") {
  check_on_gpu(spec_text(R"({"dtype": "f16", "shape": [123, 77], "src": "a", "permute": [1, 0],
      "dst": {"buffer": "b", "array": [80, 200], "start": [2, 31]}})"));
}

TEST_CASE("466 bytes into rows of 512 leave the ends alone") {
  check_on_gpu(
      spec_text(R"({"dtype": "u8", "shape": [150, 466], "src": "a", "dst": {"buffer": "b", "array": [150, 512]}})"));
}

TEST_CASE("an empty batch, or no indices, succeeds and writes nothing") {
  for (const char* transfer : {
           R"({"dtype": "u8", "shape": ["n", 8, 3], "src": "a", "dst": "b", "halo": {"radius": [1, 1, 0]}})",
           R"({"dtype": "f32", "shape": ["n", 25], "src": "a",
               "dst": {"buffer": "b", "index": {"buffer": "i", "dtype": "i32", "extent": 40}}})",
       }) {
    const GpuKernel kernel(spec_text(transfer, {.sizes = R"("n": 16)"}));
    const Stream stream;
    Trial trial(kernel.job, stream);
    kernel.module.launch(stream, trial.device.pointers(), {{"n", 0}});
    kernel.module.synchronize(stream);
    CHECK((trial.download(stream) == trial.before));
  }
  check_on_gpu(spec_text(R"({"dtype": "f32", "shape": [0, 5], "src": "a", "dst": "b"})"));
}

TEST_CASE("rows shifted up within one array are refused") {
  const GpuKernel kernel(spec_text(R"({"dtype": "f32", "shape": [99, 64], "src": "a", "dst": "b"})"));
  const Stream stream;
  const DeviceBuffer array(size_t{100} * 256);
  const auto shift = [&] { kernel.module.launch(stream, {array.pointer() + 256, array.pointer()}); };
  CHECK_MENTIONS(refusal_of(shift), "overlap within bytes");
}

TEST_CASE("a repeated scatter index gets one of the values sent") {
  const GpuKernel kernel(spec_text(R"({"dtype": "f64", "shape": [600, 37], "src": "a",
      "dst": {"buffer": "b", "index": {"buffer": "i", "dtype": "i32", "extent": 700}}})"));
  Buffers buffers = cli::random_contents(kernel.job);
  for (int32_t position = 0; position < 600; ++position) {
    const int32_t row = position % 3;
    std::memcpy(&buffers[2][position * sizeof row], &row, sizeof row);
  }
  CHECK(audit_indices(kernel.job.spec, {}, spans_of(buffers)).collisions.size() == 1);
  kernel.check(buffers);
}

TEST_CASE("an index out of range is reported whole, skipped or zeroed") {
  const Stream stream;
  for (const std::string& schedule : schedules()) {
    for (const std::string policy : {"error", "skip", "zero"}) {
      const GpuKernel kernel(spec_text(gather(policy), {.schedule = schedule}));
      for (const int64_t value : {int64_t{-1}, int64_t{40}, (int64_t{1} << 40) + 17}) {
        INFO(fmt::format("{} under {} with {}", value, policy, schedule));
        Trial trial(kernel.job, stream);
        trial.set(stream, kIndexBuffer, 211, value);
        trial.launch(kernel.module, stream);
        if (policy == "error") {
          CHECK_MENTIONS(message_of<IndexError>([&] { kernel.module.synchronize(stream); }),
                         fmt::format("index {} at position 211", value));
        } else {
          kernel.module.synchronize(stream);
          CHECK_NOTHROW(trial.require_right(stream));
        }
      }
    }
  }
}

TEST_CASE("blocks with no work beside blocks with work do not hang") {
  const char* transfers = R"({"dtype": "f32", "shape": ["n", 100], "src": "a", "dst": "b", "permute": [1, 0]},
                             {"dtype": "u8", "shape": [70001], "src": "c", "dst": "d"},
                             {"dtype": "u16", "shape": [3], "src": "e", "dst": "f"})";
  for (const std::string& schedule : schedules()) {
    for (const int64_t n : {0, 1})
      check_on_gpu(spec_text(transfers, {.sizes = R"("n": 500)", .schedule = schedule}), {{"n", n}});
  }
}

}  // namespace
}  // namespace ptxdma::testing
