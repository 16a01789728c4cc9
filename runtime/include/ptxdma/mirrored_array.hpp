#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "ptxdma/device.hpp"

namespace ptxdma {

/// An uninitialized array that exists twice, in pinned host memory and on the GPU. Only `push` and `pop` copy.
template <class T>
  requires std::is_trivially_copyable_v<T>
class MirroredArray {
 public:
  explicit MirroredArray(size_t count) : host_(bytes_of(count)), device_(host_.size()) {}

  size_t size() const { return host_.size() / sizeof(T); }
  std::span<T> host() { return host_.span<T>(); }
  std::span<const T> host() const { return host_.span<const T>(); }
  DevicePointer device() const { return device_.pointer(); }

  /// Host to GPU and back. Both follow the stream's earlier work, and return when the elements have arrived.
  void push(StreamHandle stream) { upload(stream, device(), host_.span()); }
  void pop(StreamHandle stream) { download(stream, host_.span(), device()); }

 private:
  static size_t bytes_of(size_t count) {
    if (count > SIZE_MAX / sizeof(T)) throw InputError(std::to_string(count) + " elements overflow memory; use fewer");
    return count * sizeof(T);
  }

  PinnedBuffer host_;
  DeviceBuffer device_;
};

}  // namespace ptxdma
