#pragma once

#include <vector>

#include "emulator/address_space.hpp"
#include "spec/spec.hpp"

namespace ptxdma::emulator {

/// Up to `wanted` distinct blocks, the same on every run, with each block of the grid as likely as any other.
std::vector<uint32_t> sample_blocks(int64_t grid, int64_t wanted);
/// Buffers with no bytes, whose indices are in range for every transfer that uses them.
std::vector<BufferContents> made_up_buffers(const Spec& spec, const SizeValues& sizes);

}  // namespace ptxdma::emulator
