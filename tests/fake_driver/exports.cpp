// The symbols that a program needs when it links to the driver, as the bare_driver example does. The runtime looks its
// functions up instead.

#include "driver.hpp"

namespace ptxdma::cuda {

extern "C" Result cuGetProcAddress(const char* wanted, void** function, int version, uint64_t flags);

namespace {

template <class... Args>
Result forward(const char* name, Args... args) {
  void* function = nullptr;
  if (cuGetProcAddress(name, &function, kApiVersion, 0) != CUDA_SUCCESS || !function) return CUDA_ERROR_NOT_FOUND;
  return reinterpret_cast<Result (*)(Args...)>(function)(args...);
}

}  // namespace

extern "C" {

Result cuInit(unsigned flags) { return forward("cuInit", flags); }
Result cuDeviceGet(int* device, int ordinal) { return forward("cuDeviceGet", device, ordinal); }
Result cuDevicePrimaryCtxRetain(CUctx_st** context, int device) {
  return forward("cuDevicePrimaryCtxRetain", context, device);
}
Result cuDevicePrimaryCtxRelease_v2(int device) { return forward("cuDevicePrimaryCtxRelease", device); }
Result cuCtxSetCurrent(CUctx_st* context) { return forward("cuCtxSetCurrent", context); }
Result cuStreamSynchronize(CUstream_st* stream) { return forward("cuStreamSynchronize", stream); }
Result cuMemAlloc_v2(Address* address, size_t bytes) { return forward("cuMemAlloc", address, bytes); }
Result cuMemcpyHtoDAsync_v2(Address to, const void* from, size_t bytes, CUstream_st* stream) {
  return forward("cuMemcpyHtoDAsync", to, from, bytes, stream);
}
Result cuMemcpyDtoHAsync_v2(void* to, Address from, size_t bytes, CUstream_st* stream) {
  return forward("cuMemcpyDtoHAsync", to, from, bytes, stream);
}
Result cuModuleLoadDataEx(CUmod_st** module, const void* image, unsigned count, int* options, void** values) {
  return forward("cuModuleLoadDataEx", module, image, count, options, values);
}
Result cuModuleGetFunction(CUfunc_st** function, CUmod_st* module, const char* name) {
  return forward("cuModuleGetFunction", function, module, name);
}
Result cuFuncSetAttribute(CUfunc_st* function, int which, int value) {
  return forward("cuFuncSetAttribute", function, which, value);
}
Result cuLaunchKernel(CUfunc_st* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                      unsigned block_y, unsigned block_z, unsigned shared, CUstream_st* stream, void** params,
                      void** extra) {
  return forward("cuLaunchKernel", function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, params,
                 extra);
}

}  // extern "C"

}  // namespace ptxdma::cuda
