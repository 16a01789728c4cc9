#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "spec/spec.hpp"

namespace ptxdma {

/// The bytes from each buffer's pointer on, in parameter order.
using HostBuffers = std::vector<std::span<std::byte>>;
/// The same, with their bytes.
using Buffers = std::vector<std::vector<std::byte>>;
inline HostBuffers spans_of(Buffers& buffers) { return {buffers.begin(), buffers.end()}; }

/// What index values make of a run. It costs time in the number of indices, not of elements.
struct IndexAudit {
  /// Every out-of-range index under `error`; a kernel reports any one of them.
  std::vector<IndexStatus> errors;
  /// For the user: one line per transfer whose rows collide through index values, with an example.
  std::vector<std::string> collisions;
};

IndexAudit audit_indices(const Spec& spec, const SizeValues& sizes, const HostBuffers& buffers);

/// Per buffer and byte, whether it is written. Buffers that are only read have an empty mask.
using WrittenMasks = std::vector<std::vector<bool>>;

/// Compares `after` with what plain loops make of `before`. Colliding elements may hold any value
/// involved. With `written`, exactly the destination's bytes must be marked.
/// Returns the first few differences, in words; none means right.
std::vector<std::string> compare_with_reference(const Spec& spec, const SizeValues& sizes, const HostBuffers& before,
                                                const HostBuffers& after, const WrittenMasks* written = nullptr);

/// Seeded random contents for every buffer. Indices are in range, and distinct where a collision would follow.
Buffers random_buffers(const Spec& spec, const SizeValues& sizes, uint64_t seed);

}  // namespace ptxdma
