#pragma once

#include <cstdint>

#include "cli/execute.hpp"

namespace ptxdma::cli {

/// The length of the copy that stands for the memory's speed.
inline constexpr size_t kCopyBytes = size_t{256} << 20;

/// Bytes read, bytes written and indices, each counted once.
int64_t useful_bytes(const Job& job);

/// Seconds for one of many back-to-back calls, on a stream or inside a graph: the median of several rounds.
double seconds_per_call(const Stream& stream, bool in_graph, const std::function<void()>& call);
/// The same for a kernel. `indices` fills the buffers for which it has contents;
/// the others' values do not affect the time.
double time_kernel(const Module& module, const Job& job, const HostBuffers& indices, bool in_graph);
/// The same for the driver's device-to-device copy.
double time_copy(size_t bytes, bool in_graph);

/// Valid random contents for the job's index buffers, and none for the others.
Buffers random_indices(const Job& job);

}  // namespace ptxdma::cli
