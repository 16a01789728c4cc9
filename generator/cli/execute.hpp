#pragma once

#include <vector>

#include "cli/job.hpp"
#include "library/emulation.hpp"
#include "ptxdma/device.hpp"

/// Running a job's kernel on host data, and judging the result.
namespace ptxdma::cli {

/// Per buffer, a pointer modulo 256 that keeps its `align` and no more. Neighbours differ where they can.
std::vector<int> worst_misalignments(const Signature& signature);

/// Throws RunError that names the command, if there is no GPU for it.
void require_gpu(const char* command);
/// The GPU's own target, or else the newest known one below it.
ptx::Target target_for(const Context& context);
Module load_job(const Job& job, ptx::Target target);

/// Device memory for each buffer. Each allocation ends with its buffer, so that a memory checker sees any overrun,
/// unless an `align` above 256 needs slack.
class DeviceBuffers {
 public:
  DeviceBuffers(const Signature& signature, const std::vector<size_t>& lengths,
                const std::vector<int>& misalignments = {});
  /// Holds a copy of `contents`.
  DeviceBuffers(const Signature& signature, StreamHandle stream, const HostBuffers& contents,
                const std::vector<int>& misalignments = {});

  const std::vector<DevicePointer>& pointers() const { return pointers_; }
  /// From each buffer's pointer on; an empty entry skips its buffer.
  void upload(StreamHandle stream, const HostBuffers& contents) const;
  void download(StreamHandle stream, const HostBuffers& contents) const;

 private:
  std::vector<DeviceBuffer> memory_;
  std::vector<DevicePointer> pointers_;
};

/// Changes `buffers` in place, and throws IndexError for an index out of range.
void run_on_gpu(const Module& module, const SizeValues& sizes, const HostBuffers& buffers,
                const std::vector<int>& misalignments = {});

/// Throws RunError unless `after` is what the reference makes of `before`.
void require_right(const Job& job, const HostBuffers& before, const HostBuffers& after,
                   const WrittenMasks* written = nullptr);
void require_right(const Job& job, Buffers& before, Buffers& after, const WrittenMasks* written = nullptr);

}  // namespace ptxdma::cli
