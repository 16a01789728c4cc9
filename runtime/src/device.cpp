#include "ptxdma/device.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver.hpp"

namespace ptxdma {
namespace {

constexpr int kOldestArch = 75;

Owned<void> allocate(size_t bytes) {
  cuda::Address address = 0;
  // The driver refuses to allocate nothing.
  const cuda::Result result = cuda::driver().cuMemAlloc(&address, std::max<size_t>(bytes, 1));
  if (result != cuda::CUDA_SUCCESS) {
    throw RunError(fmt::format("cannot allocate {} bytes on the GPU: {}", bytes, cuda::describe(result)));
  }
  return {reinterpret_cast<void*>(address),  // NOLINT(performance-no-int-to-ptr): never dereferenced
          [](void* memory) { PTXDMA_WARN(cuMemFree, DevicePointer(memory).address); }};
}

Owned<void> allocate_pinned(size_t bytes) {
  void* memory = nullptr;
  const cuda::Result result =
      cuda::driver().cuMemHostAlloc(&memory, std::max<size_t>(bytes, 1), cuda::kMappedOnEveryGpu);
  if (result != cuda::CUDA_SUCCESS) {
    throw RunError(fmt::format("cannot pin {} bytes of host memory: {}", bytes, cuda::describe(result)));
  }
  return {memory, [](void* owned) { PTXDMA_WARN(cuMemFreeHost, owned); }};
}

Owned<CUstream_st> create_stream() {
  CUstream_st* stream = nullptr;
  PTXDMA_CHECK(cuStreamCreate, &stream, cuda::CU_STREAM_NON_BLOCKING);
  return {stream, [](CUstream_st* owned) { PTXDMA_WARN(cuStreamDestroy, owned); }};
}

Owned<CUevent_st> create_event(unsigned flags) {
  CUevent_st* event = nullptr;
  PTXDMA_CHECK(cuEventCreate, &event, flags);
  return {event, [](CUevent_st* owned) { PTXDMA_WARN(cuEventDestroy, owned); }};
}

Owned<CUgraphExec_st> capture(StreamHandle stream, const std::function<void()>& enqueue) {
  PTXDMA_CHECK(cuStreamBeginCapture, stream, cuda::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  std::exception_ptr failure;
  try {
    enqueue();
  } catch (...) {
    failure = std::current_exception();  // The capture must end first, or the stream stays unusable.
  }
  CUgraph_st* recorded = nullptr;
  const cuda::Result ended = cuda::driver().cuStreamEndCapture(stream, &recorded);
  const Owned<CUgraph_st> graph(recorded, [](CUgraph_st* owned) { PTXDMA_WARN(cuGraphDestroy, owned); });
  if (failure) std::rethrow_exception(failure);
  cuda::check(ended, "cuStreamEndCapture");

  CUgraphExec_st* executable = nullptr;
  PTXDMA_CHECK(cuGraphInstantiateWithFlags, &executable, graph.get(), 0);
  return {executable, [](CUgraphExec_st* owned) { PTXDMA_WARN(cuGraphExecDestroy, owned); }};
}

}  // namespace

std::optional<std::string> why_no_gpu() {
  try {
    const int arch = cuda::arch_of(cuda::device_at(0));
    if (arch < kOldestArch) return fmt::format("the GPU is sm_{}, and kernels need sm_{} or later", arch, kOldestArch);
    return std::nullopt;
  } catch (const RunError& error) {
    return error.what();
  }
}

int current_arch() { return cuda::arch_of(cuda::current_device()); }

Context::Context(int ordinal) : device_(cuda::device_at(ordinal)) {
  PTXDMA_CHECK(cuDevicePrimaryCtxRetain, &context_, device_);
  try {
    make_current();
  } catch (const RunError&) {
    PTXDMA_WARN(cuDevicePrimaryCtxRelease, device_);
    throw;
  }
}

Context::~Context() { PTXDMA_WARN(cuDevicePrimaryCtxRelease, device_); }

void Context::make_current() const { PTXDMA_CHECK(cuCtxSetCurrent, context_); }

std::string Context::device_name() const { return cuda::name_of(device_); }

int Context::arch() const { return cuda::arch_of(device_); }

size_t Context::free_bytes() const {
  make_current();
  size_t free = 0;
  size_t total = 0;
  PTXDMA_CHECK(cuMemGetInfo, &free, &total);
  return free;
}

bool Context::is_lost() const {
  const cuda::Driver& api = cuda::driver();
  return api.cuCtxSetCurrent(context_) != cuda::CUDA_SUCCESS || api.cuCtxSynchronize() != cuda::CUDA_SUCCESS;
}

DeviceBuffer::DeviceBuffer(size_t bytes) : memory_(allocate(bytes)), bytes_(bytes) {}

PinnedBuffer::PinnedBuffer(size_t bytes) : memory_(allocate_pinned(bytes)), bytes_(bytes) {}

Stream::Stream() : stream_(create_stream()) {}

void Stream::synchronize() const { PTXDMA_CHECK(cuStreamSynchronize, *this); }

void upload(StreamHandle stream, DevicePointer to, std::span<const std::byte> from) {
  upload_async(stream, to, from);
  PTXDMA_CHECK(cuStreamSynchronize, stream);
}

void download(StreamHandle stream, std::span<std::byte> to, DevicePointer from) {
  download_async(stream, to, from);
  PTXDMA_CHECK(cuStreamSynchronize, stream);
}

void upload_async(StreamHandle stream, DevicePointer to, std::span<const std::byte> from) {
  if (!from.empty()) PTXDMA_CHECK(cuMemcpyHtoDAsync, to.address, from.data(), from.size(), stream);
}

void download_async(StreamHandle stream, std::span<std::byte> to, DevicePointer from) {
  if (!to.empty()) PTXDMA_CHECK(cuMemcpyDtoHAsync, to.data(), from.address, to.size(), stream);
}

void copy_async(StreamHandle stream, DevicePointer to, DevicePointer from, size_t bytes) {
  if (bytes > 0) PTXDMA_CHECK(cuMemcpyDtoDAsync, to.address, from.address, bytes, stream);
}

void fill_async(StreamHandle stream, DevicePointer to, std::byte value, size_t bytes) {
  if (bytes > 0) PTXDMA_CHECK(cuMemsetD8Async, to.address, std::to_integer<unsigned char>(value), bytes, stream);
}

void wait_for(StreamHandle waiting, StreamHandle other) {
  // The driver keeps a destroyed event until the work that uses it is done.
  const Owned<CUevent_st> event = create_event(cuda::CU_EVENT_DISABLE_TIMING);
  PTXDMA_CHECK(cuEventRecord, event.get(), other);
  PTXDMA_CHECK(cuStreamWaitEvent, waiting, event.get(), 0);
}

EventTimer::EventTimer() : start_(create_event(0)), stop_(create_event(0)) {}

double EventTimer::seconds(StreamHandle stream, const std::function<void()>& enqueue) const {
  PTXDMA_CHECK(cuEventRecord, start_.get(), stream);
  enqueue();
  PTXDMA_CHECK(cuEventRecord, stop_.get(), stream);
  PTXDMA_CHECK(cuEventSynchronize, stop_.get());
  float milliseconds = 0;
  PTXDMA_CHECK(cuEventElapsedTime, &milliseconds, start_.get(), stop_.get());
  return milliseconds / 1e3;
}

Graph::Graph(StreamHandle stream, const std::function<void()>& enqueue) : graph_(capture(stream, enqueue)) {}

void Graph::launch(StreamHandle stream) const { PTXDMA_CHECK(cuGraphLaunch, graph_.get(), stream); }

}  // namespace ptxdma
