#include <algorithm>
#include <numeric>

#include "gpu/harness.hpp"
#include "ptxdma/device_properties.hpp"
#include "ptxdma/mirrored_array.hpp"
#include "support/messages.hpp"

namespace ptxdma::testing {
namespace {

TEST_CASE("any buffer of a kernel may be pinned host memory") {
  const GpuKernel kernel(spec_text(R"({"dtype": "u16", "shape": [301, 77], "dst": "b", "permute": [1, 0],
      "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": 50}}})"));
  const Stream stream;
  for (size_t on_host = 0; on_host < 3; ++on_host) {
    CAPTURE(on_host);
    Trial trial(kernel.job, stream);
    const PinnedBuffer pinned(trial.before[on_host].size());
    std::ranges::copy(trial.before[on_host], pinned.span().begin());
    std::vector<DevicePointer> pointers = trial.device.pointers();
    pointers[on_host] = pinned.pointer();
    kernel.module.launch(stream, pointers, {});
    kernel.module.synchronize(stream);

    Buffers after = trial.download(stream);
    std::ranges::copy(pinned.span(), after[on_host].begin());
    CHECK_NOTHROW(cli::require_right(trial.job, trial.before, after));
  }
}

TEST_CASE("a mirrored array's sides are apart until pushed or popped") {
  const Stream stream;
  MirroredArray<uint16_t> array(3);
  std::iota(array.host().begin(), array.host().end(), 1);
  array.push(stream);
  fill_async(stream, array.device() + 2, std::byte{1}, 2);
  array.host()[0] = 9;
  stream.synchronize();
  CHECK(std::ranges::equal(array.host(), std::array{9, 2, 3}));
  array.pop(stream);
  CHECK(std::ranges::equal(array.host(), std::array{1, 0x101, 3}));

  MirroredArray<double> empty(0);
  CHECK(empty.size() == 0);
  CHECK_NOTHROW(empty.push(stream));
  CHECK_MENTIONS(refusal_of([] { const MirroredArray<double> huge(SIZE_MAX / 4); }), "overflow");
}

TEST_CASE("fills and copies on the device follow the stream's order") {
  const Stream stream;
  const DeviceBuffer buffer(6);
  fill_async(stream, buffer.pointer(), std::byte{'a'}, 6);
  fill_async(stream, buffer.pointer() + 1, std::byte{'b'}, 1);
  copy_async(stream, buffer.pointer() + 3, buffer.pointer(), 2);
  std::string found(6, ' ');
  download(stream, std::as_writable_bytes(std::span(found)), buffer.pointer());
  CHECK(found == "abaaba");
}

TEST_CASE("one stream waits for another") {
  constexpr size_t kBytes = 16 << 20;
  const Stream first;
  const Stream second;
  const DeviceBuffer buffer(kBytes);
  const PinnedBuffer last(1);
  // Long enough that the download would otherwise overtake it.
  for (int value = 1; value <= 100; ++value) fill_async(first, buffer.pointer(), static_cast<std::byte>(value), kBytes);
  wait_for(second, first);
  download(second, last.span(), buffer.pointer() + (kBytes - 1));
  CHECK(last.span<uint8_t>()[0] == 100);
}

TEST_CASE("the list of devices starts with the context's") {
  const DeviceProperties first = list_devices().at(0);
  CHECK(first.name == gpu().device_name());
  CHECK(first.arch == current_arch());
  CHECK(first.memory_bytes >= gpu().free_bytes());
}

}  // namespace
}  // namespace ptxdma::testing
