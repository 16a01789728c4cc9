// The host's time for a launch through the runtime, beside a bare cuLaunchKernel of the same kernel.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <vector>

#include "driver.hpp"
#include "embedding_lookup.ptxdma.hpp"
#include "jit.hpp"
#include "small_copy.ptxdma.hpp"
#include "transpose.ptxdma.hpp"

namespace ptxdma {
namespace {

/// Few enough that the driver's queue never fills, which would make the host wait for the GPU.
constexpr int kLaunchesPerRound = 100;
constexpr int kRounds = 201;

/// A kernel launched with nothing between the caller and the driver. All arguments are worked out beforehand.
class BareLaunch {
 public:
  BareLaunch(const Manifest& manifest, std::string_view ptx, const std::vector<DevicePointer>& buffers,
             const SizeValues& sizes)
      : manifest_(manifest),
        module_(jit(ptx, manifest, cuda::current_device())),
        blocks_(grid_blocks(manifest, sizes)) {
    PTXDMA_CHECK(cuModuleGetFunction, &function_, module_.get(), manifest.entry.c_str());
    for (const DevicePointer buffer : buffers) arguments_.push_back(buffer.address);
    for (const SizeParam& size : manifest.signature.sizes) arguments_.push_back(sizes.at(size.name));
    for (uint64_t& argument : arguments_) params_.push_back(&argument);
  }

  void operator()(StreamHandle stream) {
    if (launch_(function_, blocks_, 1, 1, manifest_.block_threads, 1, 1, manifest_.shared_bytes, stream, params_.data(),
                nullptr) != cuda::CUDA_SUCCESS) {
      throw RunError("the bare launch failed");
    }
  }

 private:
  const Manifest& manifest_;
  Owned<CUmod_st> module_;
  unsigned blocks_;
  CUfunc_st* function_ = nullptr;
  decltype(cuda::Driver::cuLaunchKernel) launch_ = cuda::driver().cuLaunchKernel;
  std::vector<uint64_t> arguments_;
  std::vector<void*> params_;
};

double microseconds_per_launch(const Stream& stream, const auto& launch) {
  stream.synchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kLaunchesPerRound; ++i) launch();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return time.count() / kLaunchesPerRound;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The ways take turns, and each round's excess is over the bare launches just before it.
void compare(std::string_view label, const ModuleText& text, const std::vector<DevicePointer>& buffers,
             const SizeValues& sizes, const auto& typed_launch) {
  const Stream stream;
  const Module module = Module::from_text(text.ptx, text.manifest);
  BareLaunch bare_launch(module.manifest(), text.ptx, buffers, sizes);
  std::array<std::vector<double>, 3> times;
  for (int round = 0; round < kRounds; ++round) {
    const double bare = microseconds_per_launch(stream, [&] { bare_launch(stream); });
    times[0].push_back(bare);
    times[1].push_back(microseconds_per_launch(stream, [&] { module.launch(stream, buffers, sizes); }) - bare);
    times[2].push_back(microseconds_per_launch(stream, [&] { typed_launch(stream); }) - bare);
  }
  module.synchronize(stream);
  fmt::print("{:44}{:8.2f}{:+10.2f}{:+14.2f}\n", label, median(times[0]), median(times[1]), median(times[2]));
}

void compare_all() {
  const Context context;
  constexpr size_t kBytes = 1 << 20;
  const DeviceBuffer memory(3 * kBytes);
  const DevicePointer ids = memory.pointer();
  const DevicePointer dst = ids + kBytes;
  const DevicePointer src = dst + kBytes;
  upload(Stream(), ids, std::vector<std::byte>(kBytes));

  fmt::print("{}: microseconds of the host's time per launch\n", context.device_name());
  fmt::print("{:44}{:>8}{:>10}{:>14}\n", "", "bare", "Module", "typed header");

  const kernels::small_copy::Kernel copy;
  compare("no sizes", kernels::small_copy::kModules[0], {src, dst}, {},
          [&](const Stream& stream) { copy.launch(stream, {.src = src, .dst = dst}); });

  const kernels::transpose::Kernel transpose;
  compare("two sizes", kernels::transpose::kModules[0], {src, dst}, {{"rows", 32}, {"columns", 32}},
          [&](const Stream& stream) { transpose.launch(stream, {.src = src, .dst = dst, .columns = 32, .rows = 32}); });

  const kernels::embedding_lookup::Kernel lookup;
  const auto compare_lookup = [&](std::string_view label, int64_t step) {
    int64_t vocabulary = 16;
    compare(label, kernels::embedding_lookup::kModules[0], {src, ids, dst}, {{"tokens", 4}, {"vocabulary", vocabulary}},
            [&](const Stream& stream) {
              vocabulary += step;  // The table lies last and only its first row is read, so it may claim any length.
              lookup.launch(stream,
                            {.table = src, .ids = ids, .embeddings = dst, .tokens = 4, .vocabulary = vocabulary});
            });
  };
  compare_lookup("two sizes and indices", 0);
  compare_lookup("the same; typed with new sizes each time", 1);
}

}  // namespace
}  // namespace ptxdma

int main() {
  try {
    ptxdma::compare_all();
  } catch (const std::exception& error) {
    fmt::print(stderr, "launch_cost: {}\n", error.what());
    return 1;
  }
}
