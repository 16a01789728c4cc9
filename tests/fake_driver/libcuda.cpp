// A libcuda.so.1 that runs kernels on the emulator, so that the runtime, the GPU tests and `bench` are exercised
// where there is no GPU. Work happens when it is queued, and time is a count of the work done.
//
// It cannot read PTX. It compiles $FAKE_DRIVER_SPECS/ENTRY.json instead, and any specs in the folder ENTRY.others
// beside it, and accepts only the texts that those give. A kernel named `faults` loses the context, and one named
// `idles` does nothing. $FAKE_DRIVER_ARCH sets the GPU's generation, and $FAKE_DRIVER_LACKS names a function to
// withhold.

#include "driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "emulator/emulator.hpp"
#include "kernel.hpp"
#include "ptxdma/arguments.hpp"
#include "spec/reader.hpp"

using Work = std::function<int()>;

struct CUctx_st {};
struct CUfunc_st {
  const ptxdma::Kernel* kernel;
  int shared_limit = 48 << 10;
  ptxdma::cuda::Address status_symbol = 0;
};
struct CUmod_st {
  CUfunc_st function;
};
struct CUgraph_st {
  std::vector<Work> work;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUstream_st {
  std::unique_ptr<CUgraph_st> capture;
};
struct CUevent_st {
  double seconds = 0;
};

namespace ptxdma::cuda {
namespace {

constexpr Result kInvalidValue = 1;
constexpr Result kOutOfMemory = 2;
constexpr Result kInvalidContext = 201;
constexpr Result kIllegalAddress = 700;
constexpr Result kNotWhileCapturing = 900;
constexpr size_t kMemoryBytes = size_t{8} << 30;
constexpr size_t kModuleBytes = 1 << 16;
constexpr double kKernelSeconds = 1e-3;
constexpr double kCopyBytesPerSecond = 100e9;
/// Uploads; downloads go half as fast.
constexpr double kPinnedBytesPerSecond = 20e9;
constexpr double kPageableBytesPerSecond = 8e9;

struct Gpu {
  std::mutex mutex;
  CUctx_st context;
  Result fault = CUDA_SUCCESS;
  double seconds = 0;
  size_t used = 0;
  std::map<Address, size_t> allocations;
  std::map<std::string, Kernel> kernels;
} gpu;
thread_local CUctx_st* current = nullptr;

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

int arch() { return std::stoi(setting("FAKE_DRIVER_ARCH", "90")); }

Result give(auto* out, auto value) {
  *out = value;
  return CUDA_SUCCESS;
}

Result destroy(auto* object) {
  delete object;
  return CUDA_SUCCESS;
}

/// From the address to the end of its allocation; empty if it is in none.
std::span<std::byte> memory_at(Address address) {
  auto allocation = gpu.allocations.upper_bound(address);
  if (allocation == gpu.allocations.begin()) return {};
  --allocation;
  const Address end = allocation->first + allocation->second;
  return {reinterpret_cast<std::byte*>(address), address < end ? end - address : 0};  // NOLINT(performance-*)
}

bool is_capturing(CUstream_st* stream) {
  return reinterpret_cast<uintptr_t>(stream) > kPerThreadStream && stream->capture != nullptr;
}

Result enqueue(CUstream_st* stream, Work work) {
  if (!is_capturing(stream)) return work();
  stream->capture->work.push_back(std::move(work));
  return CUDA_SUCCESS;
}

std::string word_after(const std::string& text, const std::string& key) {
  const size_t start = text.find(key) + key.size();
  return text.substr(start, text.find_first_of("(\n ", start) - start);
}

void compile_specs(const std::string& entry, ptx::Target target) {
  const auto add = [&](const std::filesystem::path& file) {
    Kernel kernel = compile(read_spec_file(file), target);
    std::string text = ptx::print(kernel.program, target);
    gpu.kernels.try_emplace(std::move(text), std::move(kernel));
  };
  const std::string stem = fmt::format("{}/{}", setting("FAKE_DRIVER_SPECS", "."), entry);
  add(stem + ".json");
  if (!std::filesystem::is_directory(stem + ".others")) return;
  for (const auto& other : std::filesystem::directory_iterator(stem + ".others")) add(other.path());
}

Result run(const CUfunc_st& function, const std::vector<uint64_t>& arguments, unsigned blocks, unsigned record) {
  const auto& [program, manifest] = *function.kernel;
  const Signature& signature = manifest.signature;
  gpu.seconds += kKernelSeconds;
  if (manifest.entry == "faults") return kIllegalAddress;
  if (manifest.entry == "idles") return CUDA_SUCCESS;

  SizeValues sizes;
  size_t next = signature.buffers.size();
  for (const SizeParam& size : signature.sizes) sizes[size.name] = static_cast<int64_t>(arguments[next++]);
  if (blocks != grid_blocks(manifest, sizes)) return kIllegalAddress;
  Address records = 0;
  std::memcpy(&records, memory_at(function.status_symbol).data(), sizeof records);
  EmulatorOptions options{.inspect = false, .status_record = records != 0};
  HostBuffers buffers;
  for (const BufferParam& buffer : signature.buffers) {
    const Address pointer = arguments[buffers.size()];
    options.misalignments.push_back(static_cast<int>(pointer % 256));
    buffers.push_back(memory_at(pointer));
    if (std::ssize(buffers.back()) < bytes_needed(signature, buffer.name, sizes)) return kIllegalAddress;
  }

  const Emulation emulation = emulate(program, manifest, sizes, buffers, options);
  if (emulation.fault) {
    fmt::print(stderr, "fake driver: {}\n", emulation.fault->message);
    return kIllegalAddress;
  }
  if (emulation.index_error) {
    const std::span status = memory_at(records + record * sizeof(IndexStatus));
    if (status.size() < sizeof(IndexStatus)) return kIllegalAddress;
    if (status[0] == std::byte{0}) std::memcpy(status.data(), &*emulation.index_error, sizeof(IndexStatus));
  }
  return CUDA_SUCCESS;
}

Result cuInit(unsigned) { return CUDA_SUCCESS; }
Result cuDriverGetVersion(int* version) { return give(version, 12040); }
Result cuGetErrorName(Result, const char** name) { return give(name, "FAKE_ERROR"); }
Result cuGetErrorString(Result result, const char** text) {
  return give(text, result == kIllegalAddress ? "an illegal memory access was encountered" : "refused");
}

Result cuDeviceGet(int* device, int ordinal) { return ordinal == 0 ? give(device, 0) : kInvalidValue; }
Result cuDeviceGetCount(int* count) { return give(count, 1); }
Result cuDeviceTotalMem(size_t* bytes, int) { return give(bytes, kMemoryBytes); }
Result cuDeviceGetName(char* name, int length, int) {
  std::strncpy(name, "Fake GPU", length);
  return CUDA_SUCCESS;
}
Result cuDeviceGetAttribute(int* value, int which, int) {
  if (which == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) {
    return give(value, ptx::Target::for_device(arch() / 10, arch() % 10).max_shared_bytes());
  }
  const std::map<int, int> values{{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, arch() / 10},
                                  {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, arch() % 10},
                                  {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 7},
                                  {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2'000'000},
                                  {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 250},
                                  {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 4 << 20},
                                  {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 2}};
  return values.contains(which) ? give(value, values.at(which)) : kInvalidValue;
}
Result cuDevicePrimaryCtxRetain(CUctx_st** context, int) { return give(context, &gpu.context); }
Result cuDevicePrimaryCtxRelease(int) { return CUDA_SUCCESS; }
Result cuCtxGetCurrent(CUctx_st** context) { return give(context, current); }
Result cuCtxSetCurrent(CUctx_st* context) { return give(&current, context); }
Result cuCtxGetDevice(int* device) { return give(device, 0); }
Result cuCtxSynchronize() { return CUDA_SUCCESS; }

Result cuMemGetInfo(size_t* free, size_t* total) {
  *total = kMemoryBytes;
  return give(free, kMemoryBytes - gpu.used);
}
Result cuMemAlloc(Address* address, size_t bytes) {
  if (bytes == 0) return kInvalidValue;
  void* memory = nullptr;
  if (bytes > kMemoryBytes - gpu.used || posix_memalign(&memory, 256, bytes) != 0) return kOutOfMemory;
  std::memset(memory, 0xCD, std::min(bytes, kModuleBytes));  // So that nothing comes to rely on zeros.
  gpu.used += bytes;
  gpu.allocations[reinterpret_cast<Address>(memory)] = bytes;
  return give(address, reinterpret_cast<Address>(memory));
}
Result cuMemFree(Address address) {
  if (!gpu.allocations.contains(address)) return kInvalidValue;
  std::free(memory_at(address).data());
  gpu.used -= gpu.allocations.extract(address).mapped();
  return CUDA_SUCCESS;
}
Result cuMemHostAlloc(void** memory, size_t bytes, unsigned) {
  Address address = 0;
  const Result result = cuMemAlloc(&address, bytes);
  return result == CUDA_SUCCESS ? give(memory, memory_at(address).data()) : result;
}
Result cuMemFreeHost(void* memory) { return cuMemFree(reinterpret_cast<Address>(memory)); }

Result copy(void* to, const void* from, size_t bytes, double bytes_per_second, CUstream_st* stream) {
  return enqueue(stream, [=] {
    gpu.seconds += static_cast<double>(bytes) / bytes_per_second;
    std::memcpy(to, from, bytes);
    return CUDA_SUCCESS;
  });
}
double link_rate(const void* host) {
  return memory_at(reinterpret_cast<Address>(host)).empty() ? kPageableBytesPerSecond : kPinnedBytesPerSecond;
}
Result cuMemcpyHtoDAsync(Address to, const void* from, size_t bytes, CUstream_st* stream) {
  if (memory_at(to).size() < bytes) return kInvalidValue;
  return copy(memory_at(to).data(), from, bytes, link_rate(from), stream);
}
Result cuMemcpyDtoHAsync(void* to, Address from, size_t bytes, CUstream_st* stream) {
  if (memory_at(from).size() < bytes) return kInvalidValue;
  return copy(to, memory_at(from).data(), bytes, link_rate(to) / 2, stream);
}
Result cuMemcpyDtoDAsync(Address to, Address from, size_t bytes, CUstream_st* stream) {
  if (memory_at(from).size() < bytes || memory_at(to).size() < bytes) return kInvalidValue;
  return copy(memory_at(to).data(), memory_at(from).data(), bytes, kCopyBytesPerSecond / 2, stream);
}
Result cuMemsetD8Async(Address to, unsigned char value, size_t bytes, CUstream_st* stream) {
  if (memory_at(to).size() < bytes) return kInvalidValue;
  return enqueue(stream, [=] {
    std::memset(memory_at(to).data(), value, bytes);
    return CUDA_SUCCESS;
  });
}

Result cuModuleLoadDataEx(CUmod_st** module, const void* image, unsigned count, int* options, void** values) {
  const auto refuse = [&](Result result) {
    if (count == 0) return result;
    const auto value_of = [&](int option) { return values[std::find(options, options + count, option) - options]; };
    std::snprintf(static_cast<char*>(value_of(CU_JIT_ERROR_LOG_BUFFER)),
                  reinterpret_cast<size_t>(value_of(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)),
                  "ptxas application ptx input, line 1; fatal");
    return result;
  };
  const std::string text = static_cast<const char*>(image);
  if (!gpu.kernels.contains(text)) {
    if (std::stod(word_after(text, "\n.version ")) > 9) return refuse(CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    compile_specs(word_after(text, ".entry "), ptx::Target::parse(word_after(text, "\n.target ")));
    if (!gpu.kernels.contains(text)) return refuse(CUDA_ERROR_INVALID_PTX);
  }
  CUfunc_st function{&gpu.kernels.at(text)};
  if (const Result result = cuMemAlloc(&function.status_symbol, kModuleBytes); result != CUDA_SUCCESS) return result;
  *module = new CUmod_st{function};
  return cuMemsetD8Async(function.status_symbol, 0, sizeof(Address), nullptr);
}
Result cuModuleUnload(CUmod_st* module) {
  const std::unique_ptr<CUmod_st> owned(module);
  return cuMemFree(owned->function.status_symbol);
}
Result cuModuleGetFunction(CUfunc_st** function, CUmod_st* module, const char* name) {
  return module->function.kernel->program.entry == name ? give(function, &module->function) : CUDA_ERROR_NOT_FOUND;
}
Result cuModuleGetGlobal(Address* address, size_t* bytes, CUmod_st* module, const char* name) {
  if (!std::ranges::contains(module->function.kernel->program.globals, name, &ptx::Global::name)) {
    return CUDA_ERROR_NOT_FOUND;
  }
  *bytes = sizeof(Address);
  return give(address, module->function.status_symbol);
}
Result cuFuncSetAttribute(CUfunc_st* function, int which, int value) {
  int most = 0;
  cuDeviceGetAttribute(&most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 0);
  if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > most) return kInvalidValue;
  return give(&function->shared_limit, value);
}
Result cuLaunchKernel(CUfunc_st* function, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                      unsigned block_y, unsigned block_z, unsigned shared, CUstream_st* stream, void** params, void**) {
  const ptx::Program& program = function->kernel->program;
  if (blocks == 0 || grid_y * grid_z * block_y * block_z != 1 || std::cmp_not_equal(threads, program.block_threads) ||
      std::cmp_less(shared, program.shared_bytes) || std::cmp_greater(shared, function->shared_limit)) {
    return kInvalidValue;
  }
  std::vector<uint64_t> arguments(program.params.size());
  for (size_t i = 0; i < arguments.size(); ++i) std::memcpy(&arguments[i], params[i], sizeof(uint64_t));
  const unsigned record = shared - program.shared_bytes;
  return enqueue(stream, [=] { return give(&gpu.fault, run(*function, arguments, blocks, record)); });
}

Result cuStreamCreate(CUstream_st** stream, unsigned) { return give(stream, new CUstream_st); }
Result cuStreamDestroy(CUstream_st* stream) { return destroy(stream); }
Result cuStreamSynchronize(CUstream_st* stream) { return is_capturing(stream) ? kNotWhileCapturing : CUDA_SUCCESS; }
Result cuStreamWaitEvent(CUstream_st*, CUevent_st*, unsigned) { return CUDA_SUCCESS; }
Result cuStreamIsCapturing(CUstream_st* stream, int* status) { return give(status, is_capturing(stream) ? 1 : 0); }
Result cuStreamBeginCapture(CUstream_st* stream, int) {
  if (is_capturing(stream)) return kNotWhileCapturing;
  stream->capture = std::make_unique<CUgraph_st>();
  return CUDA_SUCCESS;
}
Result cuStreamEndCapture(CUstream_st* stream, CUgraph_st** graph) { return give(graph, stream->capture.release()); }
Result cuGraphInstantiateWithFlags(CUgraphExec_st** executable, CUgraph_st* graph, unsigned long long) {
  return give(executable, new CUgraphExec_st{*graph});
}
Result cuGraphLaunch(CUgraphExec_st* graph, CUstream_st* stream) {
  for (const Work& work : graph->work) {
    if (const Result result = enqueue(stream, work); result != CUDA_SUCCESS) return result;
  }
  return CUDA_SUCCESS;
}
Result cuGraphExecDestroy(CUgraphExec_st* graph) { return destroy(graph); }
Result cuGraphDestroy(CUgraph_st* graph) { return destroy(graph); }

Result cuEventCreate(CUevent_st** event, unsigned) { return give(event, new CUevent_st); }
Result cuEventDestroy(CUevent_st* event) { return destroy(event); }
Result cuEventRecord(CUevent_st* event, CUstream_st*) { return give(&event->seconds, gpu.seconds); }
Result cuEventSynchronize(CUevent_st*) { return CUDA_SUCCESS; }
Result cuEventElapsedTime(float* milliseconds, CUevent_st* start, CUevent_st* stop) {
  return give(milliseconds, static_cast<float>(1e3 * (stop->seconds - start->seconds)));
}

constexpr bool needs_context(std::string_view name) {
  return !name.starts_with("cuInit") && !name.starts_with("cuDriver") && !name.starts_with("cuGetError") &&
         !name.starts_with("cuDevice") && !name.ends_with("Current");
}

/// What every call has in common: one at a time, and none in a missing or lost context.
template <auto function, bool in_context, class... Args>
Result guarded(Args... args) {
  const std::lock_guard lock(gpu.mutex);
  if (in_context && current == nullptr) return kInvalidContext;
  if (in_context && gpu.fault != CUDA_SUCCESS) return gpu.fault;
  return function(args...);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] Result cuGetProcAddress(const char* wanted, void** function, int version,
                                                                  uint64_t /*flags*/) {
  *function = nullptr;
  const std::string_view sought = wanted;
  if (sought == setting("FAKE_DRIVER_LACKS", "")) return CUDA_SUCCESS;
#define PTXDMA_OFFER(name, release, ...)                                                                            \
  if (sought == #name && version >= (release)) {                                                                    \
    *function = reinterpret_cast<void*>(static_cast<Result (*)(__VA_ARGS__)>(guarded<name, needs_context(#name)>)); \
  }
  PTXDMA_DRIVER_FUNCTIONS(PTXDMA_OFFER)
#undef PTXDMA_OFFER
  return CUDA_SUCCESS;
}

}  // namespace ptxdma::cuda
