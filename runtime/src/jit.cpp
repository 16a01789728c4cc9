#include "jit.hpp"

#include <fmt/format.h>

#include <array>
#include <string>

namespace ptxdma {
namespace {

constexpr size_t kLogBytes = 16384;

std::string advice_for_old_driver(const Manifest& manifest) {
  int version = 0;
  PTXDMA_CHECK(cuDriverGetVersion, &version);
  return fmt::format(
      "{} is PTX {}.{}, which this driver for CUDA {}.{} is too old to read; update the driver, or regenerate the "
      "module with `ptxdma gen --arch sm_75` and no schedule.load_cache",
      manifest.entry, manifest.ptx_version / 10, manifest.ptx_version % 10, version / 1000, version % 1000 / 10);
}

}  // namespace

Owned<CUmod_st> jit(std::string_view ptx, const Manifest& manifest, int device) {
  if (const int arch = cuda::arch_of(device); manifest.arch > arch) {
    throw WrongTarget(fmt::format(
        "{} was generated for sm_{}, but this GPU is sm_{}; regenerate it with `ptxdma gen --arch sm_{}` or older",
        manifest.entry, manifest.arch, arch, arch));
  }

  const std::string terminated(ptx);
  std::string log(kLogBytes + 1, '\0');
  std::array options{cuda::CU_JIT_ERROR_LOG_BUFFER, cuda::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes integer options in place of pointers
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(kLogBytes)};
  CUmod_st* module = nullptr;
  const cuda::Result result =
      cuda::driver().cuModuleLoadDataEx(&module, terminated.c_str(), options.size(), options.data(), values.data());
  if (result == cuda::CUDA_SUCCESS) return {module, [](CUmod_st* owned) { PTXDMA_WARN(cuModuleUnload, owned); }};

  log.resize(log.find('\0'));
  if (!log.empty()) log.insert(0, "\n");
  if (result == cuda::CUDA_ERROR_UNSUPPORTED_PTX_VERSION) throw WrongTarget(advice_for_old_driver(manifest) + log);
  throw RunError(fmt::format("the driver refused {}: {}{}", manifest.entry, cuda::describe(result), log));
}

}  // namespace ptxdma
