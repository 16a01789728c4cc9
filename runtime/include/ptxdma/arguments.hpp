#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ptxdma/manifest.hpp"

namespace ptxdma {

/// Bytes [begin, end) from a buffer's pointer.
struct ByteSpan {
  int64_t begin = 0;
  int64_t end = 0;
  bool empty() const { return end <= begin; }
};

SizeValues typical_sizes(const Signature& signature);
/// From the first byte touched to the last; empty when nothing is.
ByteSpan span_of(const Footprint& footprint, const SizeValues& sizes);
/// How long a buffer must be to cover all its views.
int64_t bytes_needed(const Signature& signature, std::string_view buffer, const SizeValues& sizes);

/// Throws InputError unless every size is given and allowed, and no two views of one buffer collide.
void check_sizes(const Signature& signature, const SizeValues& sizes);
/// Throws InputError unless the pointers, in parameter order, are aligned and make no views collide.
void check_pointers(const Signature& signature, const SizeValues& sizes, std::span<const uint64_t> pointers);

}  // namespace ptxdma
