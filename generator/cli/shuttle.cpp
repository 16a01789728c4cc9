#include "cli/shuttle.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "cli/parallel.hpp"

namespace ptxdma::cli {
namespace {

constexpr size_t kPieceBytes = size_t{2} << 20;
/// Enough to fill the link.
constexpr size_t kMostThreads = 8;

}  // namespace

Shuttle::Shuttle(const Context& context, size_t longest)
    : context_(context),
      streams_(std::min({longest / kPieceBytes + 1, kMostThreads, usable_cores()})),
      pinned_(streams_.size() * kPieceBytes) {}

void Shuttle::for_each_piece(size_t bytes, const Step& step) const {
  in_parallel(std::min(streams_.size(), bytes / kPieceBytes + 1), [&](size_t thread) {
    context_.make_current();
    const size_t first = thread * kPieceBytes;
    for (size_t offset = first; offset < bytes; offset += pinned_.size()) {
      step(streams_[thread], offset, pinned_.span().subspan(first, std::min(kPieceBytes, bytes - offset)));
    }
  });
}

void Shuttle::upload(DevicePointer to, std::span<const std::byte> from) const {
  for_each_piece(from.size(), [&](const Stream& stream, size_t offset, std::span<std::byte> piece) {
    std::memcpy(piece.data(), &from[offset], piece.size());
    ptxdma::upload(stream, to + offset, piece);
  });
}

void Shuttle::download(std::span<std::byte> to, DevicePointer from) const {
  for_each_piece(to.size(), [&](const Stream& stream, size_t offset, std::span<std::byte> piece) {
    ptxdma::download(stream, piece, from + offset);
    std::memcpy(&to[offset], piece.data(), piece.size());
  });
}

bool Shuttle::equal(std::span<const std::byte> host, DevicePointer device) const {
  std::atomic<bool> same = true;
  for_each_piece(host.size(), [&](const Stream& stream, size_t offset, std::span<std::byte> piece) {
    if (!same) return;
    ptxdma::download(stream, piece, device + offset);
    if (std::memcmp(&host[offset], piece.data(), piece.size()) != 0) same = false;
  });
  return same;
}

}  // namespace ptxdma::cli
