#include "emulator/sampling.hpp"

#include <algorithm>
#include <limits>

namespace ptxdma::emulator {
namespace {

/// Neighbours show the sectors that two blocks share.
constexpr int64_t kGroupBlocks = 4;

MadeUpValues values_for(const std::string& buffer, const Spec& spec, const SizeValues& sizes) {
  std::optional<MadeUpValues> values;
  for (const Transfer& transfer : spec.transfers) {
    for (const View* view : {&transfer.src, &transfer.dst}) {
      if (!view->index || view->index->buffer != buffer) continue;
      const Index& index = *view->index;
      const int64_t largest = index.dtype == IndexType::i64 ? kLargestValue : std::numeric_limits<int32_t>::max();
      const auto limit =
          static_cast<uint64_t>(std::clamp<int64_t>(index.extent.evaluate(sizes) / index.block, 1, largest));
      if (!values) values = {bytes_of(index.dtype), limit};
      // Read as two narrow indices, a small wide one gives itself and zero.
      values = {std::max(values->element_bytes, bytes_of(index.dtype)), std::min(values->limit, limit)};
    }
  }
  return values.value_or(MadeUpValues{});
}

}  // namespace

std::vector<uint32_t> sample_blocks(int64_t grid, int64_t wanted) {
  wanted = std::min(wanted, grid);
  std::vector<uint32_t> blocks;
  // One group in each stretch of the grid. Evenly spaced groups could all hit, or all miss, the rows' last tiles.
  for (int64_t done = 0; done < wanted; done += kGroupBlocks) {
    const int64_t count = std::min(kGroupBlocks, wanted - done);
    const int64_t first = grid * done / wanted;
    const int64_t length = grid * (done + count) / wanted - first;
    const auto start = static_cast<int64_t>(scramble(done) % length);
    for (int64_t i = 0; i < count; ++i) blocks.push_back(static_cast<uint32_t>(first + (start + i) % length));
  }
  return blocks;
}

std::vector<BufferContents> made_up_buffers(const Spec& spec, const SizeValues& sizes) {
  std::vector<BufferContents> buffers;
  for (const BufferParam& buffer : spec.signature.buffers) {
    buffers.push_back({.made_up = values_for(buffer.name, spec, sizes)});
  }
  return buffers;
}

}  // namespace ptxdma::emulator
