#pragma once

#include <cstddef>
#include <cstdint>

namespace ptxdma {

/// Buffers and sizes together: each takes 8 of the 4096 bytes that every driver allows.
inline constexpr size_t kMaxKernelParams = 512;
inline constexpr int kMaxBlockThreads = 1024;
inline constexpr int64_t kMaxGridBlocks = (int64_t{1} << 31) - 1;

}  // namespace ptxdma
