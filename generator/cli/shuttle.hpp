#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "ptxdma/device.hpp"

namespace ptxdma::cli {

/// Takes large buffers between ordinary host memory and the GPU, in pinned pieces on several threads. The driver's own
/// copies of such memory use one thread, which is far slower than the link. Each call returns when its work is done.
class Shuttle {
 public:
  /// It pins less memory if the `longest` buffer is short.
  Shuttle(const Context& context, size_t longest);

  void upload(DevicePointer to, std::span<const std::byte> from) const;
  void download(std::span<std::byte> to, DevicePointer from) const;
  bool equal(std::span<const std::byte> host, DevicePointer device) const;

 private:
  /// `piece` is pinned memory that stands for the buffer's bytes from `offset` on.
  using Step = std::function<void(const Stream& stream, size_t offset, std::span<std::byte> piece)>;
  void for_each_piece(size_t bytes, const Step& step) const;

  const Context& context_;
  /// One for each thread, as is each piece of `pinned_`.
  std::vector<Stream> streams_;
  PinnedBuffer pinned_;
};

}  // namespace ptxdma::cli
