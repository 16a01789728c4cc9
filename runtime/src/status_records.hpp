#pragma once

#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "launch_checker.hpp"
#include "ptxdma/device.hpp"

namespace ptxdma {

/// The device array in which one module's kernels report bad indices, and which stream owns which record.
/// Record 0 is common: it serves graphs, which may be replayed on any stream, and streams beyond the last record.
class StatusRecords {
 public:
  /// Points the module's global, at `symbol`, to `count` clear records.
  StatusRecords(const Signature& signature, DevicePointer symbol, int count);

  /// The record for a launch with these sizes.
  int assign(StreamHandle stream, Arguments sizes);
  /// Throws IndexError for what launches on the stream, which must be idle, have reported, and clears that.
  void raise(StreamHandle stream);

 private:
  /// One handle means a different stream on each thread, and two mean the same one.
  struct StreamKey {
    explicit StreamKey(StreamHandle stream);
    bool operator==(const StreamKey&) const = default;
    uintptr_t handle;
    std::thread::id thread;
  };

  std::optional<int> record_of(const StreamKey& key) const;
  DevicePointer address_of(int record) const;
  IndexStatus read(StreamHandle stream, int record) const;
  [[noreturn]] void clear_and_throw(StreamHandle stream, int record, const IndexStatus& status);

  const Signature& signature_;
  DeviceBuffer records_;
  std::mutex mutex_;
  /// owners_[k] has record k + 1.
  std::vector<StreamKey> owners_;
  bool common_in_use_ = false;
  /// Per record, the sizes of its latest launch, for the message.
  std::vector<std::vector<uint64_t>> sizes_;
};

}  // namespace ptxdma
