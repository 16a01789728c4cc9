#include "driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <exception>

#include "ptxdma/errors.hpp"

namespace ptxdma::cuda {
namespace {

std::string describe(const Driver& api, Result result) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (api.cuGetErrorName(result, &name) != CUDA_SUCCESS || api.cuGetErrorString(result, &text) != CUDA_SUCCESS) {
    return fmt::format("CUDA error {}", result);
  }
  return fmt::format("{} ({})", name, text);
}

[[noreturn]] void too_old(const char* missing) {
  throw RunError(fmt::format("the NVIDIA driver lacks {}; update it to one for CUDA {}.{} or later", missing,
                             kApiVersion / 1000, kApiVersion % 1000 / 10));
}

void* find_function(GetProcAddress get_address, const char* name) {
  void* function = nullptr;
  // Some drivers report a missing function as success with a null pointer.
  if (get_address(name, &function, kApiVersion, 0) != CUDA_SUCCESS || function == nullptr) too_old(name);
  return function;
}

Driver open_driver() {
  // Never closed: the driver runs threads of its own until the process ends.
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw RunError(fmt::format("no NVIDIA driver: {}", dlerror()));
  const auto get_address = reinterpret_cast<GetProcAddress>(dlsym(library, "cuGetProcAddress"));
  if (get_address == nullptr) too_old("cuGetProcAddress");

  Driver api;
#define PTXDMA_FIND(name, ...) api.name = reinterpret_cast<decltype(api.name)>(find_function(get_address, #name));
  PTXDMA_DRIVER_FUNCTIONS(PTXDMA_FIND)
#undef PTXDMA_FIND
  if (const Result result = api.cuInit(0); result != CUDA_SUCCESS) {
    throw RunError(fmt::format("the NVIDIA driver found no usable GPU: {}", describe(api, result)));
  }
  return api;
}

}  // namespace

const Driver& driver() {
  static const Driver api = open_driver();
  return api;
}

std::string describe(Result result) { return describe(driver(), result); }

void check(Result result, const char* call) {
  if (result != CUDA_SUCCESS) throw RunError(fmt::format("{} failed: {}", call, describe(result)));
}

void warn(Result result, const char* call) noexcept {
  // At exit the driver may have shut down first, and during unwinding the cause is already being reported.
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED || std::uncaught_exceptions() > 0) return;
  std::fprintf(stderr, "ptxdma: warning: %s failed with CUDA error %d\n", call, result);
}

int current_device() {
  CUctx_st* context = nullptr;
  PTXDMA_CHECK(cuCtxGetCurrent, &context);
  if (context == nullptr) {
    throw RunError("no CUDA context is current on this thread; call cudaSetDevice or make a ptxdma::Context first");
  }
  int device = 0;
  PTXDMA_CHECK(cuCtxGetDevice, &device);
  return device;
}

int device_at(int ordinal) {
  int device = 0;
  PTXDMA_CHECK(cuDeviceGet, &device, ordinal);
  return device;
}

int attribute(int device, int which) {
  int value = 0;
  PTXDMA_CHECK(cuDeviceGetAttribute, &value, which, device);
  return value;
}

std::string name_of(int device) {
  std::array<char, 256> name{};
  PTXDMA_CHECK(cuDeviceGetName, name.data(), static_cast<int>(name.size()) - 1, device);
  return name.data();
}

int arch_of(int device) {
  return 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

}  // namespace ptxdma::cuda
