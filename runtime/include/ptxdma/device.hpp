#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "ptxdma/runtime.hpp"

struct CUctx_st;
struct CUevent_st;
struct CUgraphExec_st;

/// Small owners of driver objects, for programs that have none of their own. Module does not need them.
/// Each must be made, used and destroyed with a context current, and throws RunError when the driver fails.
namespace ptxdma {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// Why the first GPU cannot run generated kernels; nothing if it can.
std::optional<std::string> why_no_gpu();

/// The number in sm_NN, for the GPU of this thread's context.
int current_arch();

/// Holds a GPU's primary context, the one that the CUDA runtime API uses, and makes it current on this thread.
class Context {
 public:
  explicit Context(int ordinal = 0);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// For other threads.
  void make_current() const;
  std::string device_name() const;
  /// The number in sm_NN.
  int arch() const;
  size_t free_bytes() const;
  /// Waits for all work, and says whether a kernel has faulted, which lasts until the process ends.
  bool is_lost() const;

 private:
  int device_ = 0;
  CUctx_st* context_ = nullptr;
};

/// Uninitialized device memory, aligned to 256 bytes.
class DeviceBuffer {
 public:
  explicit DeviceBuffer(size_t bytes);
  DevicePointer pointer() const { return memory_.get(); }
  size_t size() const { return bytes_; }

 private:
  Owned<void> memory_;
  size_t bytes_;
};

/// Uninitialized page-locked host memory. Copies to and from it do not block, and kernels take it as any buffer.
class PinnedBuffer {
 public:
  explicit PinnedBuffer(size_t bytes);
  /// With unified addressing, which every supported GPU has, the host's address is the device's too.
  DevicePointer pointer() const { return memory_.get(); }
  size_t size() const { return bytes_; }
  template <class T = std::byte>
  std::span<T> span() const {
    return {static_cast<T*>(memory_.get()), bytes_ / sizeof(T)};
  }

 private:
  Owned<void> memory_;
  size_t bytes_;
};

/// A stream that does not wait for the default one.
class Stream {
 public:
  Stream();
  operator StreamHandle() const { return stream_.get(); }  // NOLINT(google-explicit-constructor): it is a stream
  void synchronize() const;

 private:
  Owned<CUstream_st> stream_;
};

/// These two follow the stream's earlier work, and return when the bytes have arrived.
void upload(StreamHandle stream, DevicePointer to, std::span<const std::byte> from);
void download(StreamHandle stream, std::span<std::byte> to, DevicePointer from);
/// These only queue their work, if the host's memory is pinned. It must stay as it is until the stream gets there.
void upload_async(StreamHandle stream, DevicePointer to, std::span<const std::byte> from);
void download_async(StreamHandle stream, std::span<std::byte> to, DevicePointer from);
void copy_async(StreamHandle stream, DevicePointer to, DevicePointer from, size_t bytes);
void fill_async(StreamHandle stream, DevicePointer to, std::byte value, size_t bytes);

/// Makes what is later queued on `waiting` follow all that is now queued on `other`. The host does not wait.
void wait_for(StreamHandle waiting, StreamHandle other);

/// Times work on the GPU's own clock.
class EventTimer {
 public:
  EventTimer();
  /// Waits for the work that `enqueue` puts on the stream, and returns how long that took.
  double seconds(StreamHandle stream, const std::function<void()>& enqueue) const;

 private:
  Owned<CUevent_st> start_;
  Owned<CUevent_st> stop_;
};

class Graph {
 public:
  /// Records, without running it, the work that `enqueue` puts on the stream.
  Graph(StreamHandle stream, const std::function<void()>& enqueue);
  void launch(StreamHandle stream) const;

 private:
  Owned<CUgraphExec_st> graph_;
};

}  // namespace ptxdma
