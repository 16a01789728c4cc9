#include "launch_checker.hpp"

#include <array>

#include "ptxdma/launch_limits.hpp"

namespace ptxdma {

SizeValues name_sizes(const Signature& signature, Arguments sizes) {
  SizeValues values;
  for (size_t i = 0; i < sizes.size(); ++i) values[signature.sizes[i].name] = static_cast<int64_t>(sizes[i]);
  return values;
}

int64_t LaunchChecker::check(Arguments arguments) {
  const Signature& signature = manifest_.signature;
  const Arguments pointers = arguments.first(signature.buffers.size());
  const Arguments sizes = arguments.subspan(pointers.size());

  // The slow checks run unlocked, so that they hold up no other thread's launch.
  std::unique_lock lock(mutex_);
  auto known = shapes_.find(sizes);
  if (known == shapes_.end()) {
    lock.unlock();
    Shape shape = check_shape(name_sizes(signature, sizes));
    lock.lock();
    if (shapes_.size() >= kCapacity) shapes_.clear();
    known = shapes_.try_emplace({sizes.begin(), sizes.end()}, std::move(shape)).first;
  }
  const int64_t blocks = known->second.blocks;
  if (plainly_apart(known->second, pointers) || interleaved_.contains(arguments)) return blocks;

  lock.unlock();
  check_pointers(signature, name_sizes(signature, sizes), pointers);
  lock.lock();
  if (interleaved_.size() >= kCapacity) interleaved_.clear();
  interleaved_.emplace(arguments.begin(), arguments.end());
  return blocks;
}

size_t LaunchChecker::remembered() const {
  const std::lock_guard lock(mutex_);
  return shapes_.size() + interleaved_.size();
}

LaunchChecker::Shape LaunchChecker::check_shape(const SizeValues& sizes) const {
  const Signature& signature = manifest_.signature;
  check_sizes(signature, sizes);
  Shape shape{.blocks = grid_blocks(manifest_, sizes)};
  for (const BufferParam& buffer : signature.buffers) {
    ByteSpan all;
    for (const Footprint& footprint : signature.footprints) {
      if (footprint.buffer != buffer.name) continue;
      const ByteSpan span = span_of(footprint, sizes);
      if (span.empty()) continue;
      all = all.empty() ? span : ByteSpan{std::min(all.begin, span.begin), std::max(all.end, span.end)};
    }
    shape.spans.push_back(all);
  }
  return shape;
}

/// True only where check_pointers is sure to agree; it has the last word on everything else.
bool LaunchChecker::plainly_apart(const Shape& shape, Arguments pointers) const {
  struct Region {
    uint64_t begin;
    uint64_t end;
    bool written;
  };
  std::array<Region, kMaxKernelParams> regions;  // Not initialized: that would cost more than the rest.
  size_t count = 0;
  for (size_t i = 0; i < pointers.size(); ++i) {
    const BufferParam& buffer = manifest_.signature.buffers[i];
    const uint64_t pointer = pointers[i];
    if ((pointer & (buffer.align - 1)) != 0 || pointer > static_cast<uint64_t>(kLargestValue)) return false;
    const ByteSpan span = shape.spans[i];
    if (span.empty()) continue;
    if (pointer == 0) return false;
    regions[count++] = {pointer + span.begin, pointer + span.end, buffer.written};
  }

  const std::span touched(regions.data(), count);
  std::ranges::sort(touched, {}, &Region::begin);
  uint64_t touched_end = 0;
  uint64_t written_end = 0;
  for (const Region& region : touched) {
    if (region.begin < (region.written ? touched_end : written_end)) return false;
    touched_end = std::max(touched_end, region.end);
    if (region.written) written_end = region.end;
  }
  return true;
}

}  // namespace ptxdma
