#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "ptxdma/device.hpp"

struct CUmod_st;
struct CUfunc_st;
struct CUgraph_st;

/// The part of the CUDA driver API that ptxdma uses, declared here so that building needs no CUDA Toolkit.
namespace ptxdma::cuda {

using Result = int;
using Address = unsigned long long;

/// The driver is asked for each function as it was in this release, since later ones change signatures.
inline constexpr int kApiVersion = 11040;

// X(name, value)
#define PTXDMA_DRIVER_CONSTANTS(X)                             \
  X(CUDA_SUCCESS, 0)                                           \
  X(CUDA_ERROR_DEINITIALIZED, 4)                               \
  X(CUDA_ERROR_INVALID_PTX, 218)                               \
  X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                   \
  X(CUDA_ERROR_NOT_FOUND, 500)                                 \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)              \
  X(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)                 \
  X(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37)           \
  X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                     \
  X(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 40)                \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  X(CU_EVENT_DISABLE_TIMING, 2)                                \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)        \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                                \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                     \
  X(CU_STREAM_NON_BLOCKING, 1)                                 \
  X(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, 1)                    \
  X(CU_STREAM_CAPTURE_STATUS_NONE, 0)

// X(name, release that gave it this signature, parameters...)
#define PTXDMA_DRIVER_FUNCTIONS(X)                                                                          \
  X(cuInit, 2000, unsigned)                                                                                 \
  X(cuDriverGetVersion, 2020, int*)                                                                         \
  X(cuGetErrorName, 6000, Result, const char**)                                                             \
  X(cuGetErrorString, 6000, Result, const char**)                                                           \
  X(cuDeviceGet, 2000, int*, int)                                                                           \
  X(cuDeviceGetCount, 2000, int*)                                                                           \
  X(cuDeviceTotalMem, 3020, size_t*, int)                                                                   \
  X(cuDeviceGetName, 2000, char*, int, int)                                                                 \
  X(cuDeviceGetAttribute, 2000, int*, int, int)                                                             \
  X(cuDevicePrimaryCtxRetain, 7000, CUctx_st**, int)                                                        \
  X(cuDevicePrimaryCtxRelease, 11000, int)                                                                  \
  X(cuCtxGetCurrent, 4000, CUctx_st**)                                                                      \
  X(cuCtxSetCurrent, 4000, CUctx_st*)                                                                       \
  X(cuCtxGetDevice, 2000, int*)                                                                             \
  X(cuCtxSynchronize, 2000, void)                                                                           \
  X(cuModuleLoadDataEx, 2010, CUmod_st**, const void*, unsigned, int*, void**)                              \
  X(cuModuleUnload, 2000, CUmod_st*)                                                                        \
  X(cuModuleGetFunction, 2000, CUfunc_st**, CUmod_st*, const char*)                                         \
  X(cuModuleGetGlobal, 3020, Address*, size_t*, CUmod_st*, const char*)                                     \
  X(cuFuncSetAttribute, 9000, CUfunc_st*, int, int)                                                         \
  X(cuLaunchKernel, 4000, CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    CUstream_st*, void**, void**)                                                                           \
  X(cuMemGetInfo, 3020, size_t*, size_t*)                                                                   \
  X(cuMemAlloc, 3020, Address*, size_t)                                                                     \
  X(cuMemFree, 3020, Address)                                                                               \
  X(cuMemHostAlloc, 2020, void**, size_t, unsigned)                                                         \
  X(cuMemFreeHost, 2000, void*)                                                                             \
  X(cuMemcpyHtoDAsync, 3020, Address, const void*, size_t, CUstream_st*)                                    \
  X(cuMemcpyDtoHAsync, 3020, void*, Address, size_t, CUstream_st*)                                          \
  X(cuMemcpyDtoDAsync, 3020, Address, Address, size_t, CUstream_st*)                                        \
  X(cuMemsetD8Async, 3020, Address, unsigned char, size_t, CUstream_st*)                                    \
  X(cuStreamCreate, 2000, CUstream_st**, unsigned)                                                          \
  X(cuStreamDestroy, 4000, CUstream_st*)                                                                    \
  X(cuStreamSynchronize, 2000, CUstream_st*)                                                                \
  X(cuStreamWaitEvent, 3020, CUstream_st*, CUevent_st*, unsigned)                                           \
  X(cuStreamIsCapturing, 10000, CUstream_st*, int*)                                                         \
  X(cuStreamBeginCapture, 10010, CUstream_st*, int)                                                         \
  X(cuStreamEndCapture, 10000, CUstream_st*, CUgraph_st**)                                                  \
  X(cuGraphInstantiateWithFlags, 11040, CUgraphExec_st**, CUgraph_st*, unsigned long long)                  \
  X(cuGraphLaunch, 10000, CUgraphExec_st*, CUstream_st*)                                                    \
  X(cuGraphExecDestroy, 10000, CUgraphExec_st*)                                                             \
  X(cuGraphDestroy, 10000, CUgraph_st*)                                                                     \
  X(cuEventCreate, 2000, CUevent_st**, unsigned)                                                            \
  X(cuEventDestroy, 4000, CUevent_st*)                                                                      \
  X(cuEventRecord, 2000, CUevent_st*, CUstream_st*)                                                         \
  X(cuEventSynchronize, 2000, CUevent_st*)                                                                  \
  X(cuEventElapsedTime, 2000, float*, CUevent_st*, CUevent_st*)

#define PTXDMA_DECLARE(name, value) inline constexpr int name = value;
PTXDMA_DRIVER_CONSTANTS(PTXDMA_DECLARE)
#undef PTXDMA_DECLARE

/// The handles CU_STREAM_LEGACY and CU_STREAM_PER_THREAD.
inline constexpr uintptr_t kLegacyStream = 1;
inline constexpr uintptr_t kPerThreadStream = 2;

/// CU_MEMHOSTALLOC_PORTABLE and CU_MEMHOSTALLOC_DEVICEMAP.
inline constexpr unsigned kMappedOnEveryGpu = 3;

using GetProcAddress = Result (*)(const char* name, void** function, int version, uint64_t flags);

struct Driver {
#define PTXDMA_DECLARE(name, release, ...) Result (*name)(__VA_ARGS__) = nullptr;  // NOLINT(bugprone-macro-parentheses)
  PTXDMA_DRIVER_FUNCTIONS(PTXDMA_DECLARE)
#undef PTXDMA_DECLARE
};

/// Opens and initializes the driver on first use. Throws RunError if there is none, or no GPU.
const Driver& driver();

/// Such as "CUDA_ERROR_OUT_OF_MEMORY (out of memory)".
std::string describe(Result result);
/// Throws RunError unless the call succeeded.
void check(Result result, const char* call);
/// For destructors, which cannot throw: reports a failure on standard error.
void warn(Result result, const char* call) noexcept;

#define PTXDMA_CHECK(name, ...) ::ptxdma::cuda::check(::ptxdma::cuda::driver().name(__VA_ARGS__), #name)
#define PTXDMA_WARN(name, ...) ::ptxdma::cuda::warn(::ptxdma::cuda::driver().name(__VA_ARGS__), #name)

/// Throws RunError if no context is current.
int current_device();
int device_at(int ordinal);
int attribute(int device, int which);
std::string name_of(int device);
/// The number in sm_NN.
int arch_of(int device);

}  // namespace ptxdma::cuda
