#pragma once

#include <cstring>
#include <string_view>

#include "cli/execute.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {

/// The context of all tests, current on the main thread.
const Context& gpu();

/// Runs a spec's text on the GPU on random data, with aligned and then with misaligned pointers, and fails the test
/// unless both results match the reference. Sizes that are not given take their typical values.
void check_on_gpu(std::string_view spec, const SizeValues& sizes = {});

cli::Job job_of(std::string_view spec, const SizeValues& sizes = {});

/// A spec, loaded.
struct GpuKernel {
  explicit GpuKernel(std::string_view spec, const SizeValues& sizes = {});
  /// As check_on_gpu, on the given data.
  void check(Buffers before) const;

  cli::Job job;
  Module module;
};

/// Random data for a job, on the host and on the GPU.
struct Trial {
  Trial(cli::Job trial_job, StreamHandle stream);

  /// Changes one element of a buffer on both sides.
  template <class Element>
  void set(StreamHandle stream, size_t buffer, size_t position, Element value) {
    std::memcpy(before[buffer].data() + position * sizeof value, &value, sizeof value);
    restore(stream);
  }
  /// Puts the GPU's buffers back to `before`.
  void restore(StreamHandle stream) { device.upload(stream, spans_of(before)); }
  void launch(const Module& module, StreamHandle stream) const { module.launch(stream, device.pointers(), job.sizes); }
  Buffers download(StreamHandle stream) const;
  /// Throws unless the GPU's buffers hold what the reference makes of `before`.
  void require_right(StreamHandle stream);

  cli::Job job;
  Buffers before;
  cli::DeviceBuffers device;
};

/// What the stream's launches reported, if anything.
std::optional<IndexStatus> index_error(const Module& module, StreamHandle stream);

/// The members of a `schedule` object: both kinds of warps, with one tile per block and with several.
const std::vector<std::string>& schedules();

}  // namespace ptxdma::testing
