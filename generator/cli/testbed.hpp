#pragma once

#include <memory>
#include <vector>

#include "cli/execute.hpp"
#include "cli/shuttle.hpp"

namespace ptxdma::cli {

/// A job's buffers on the GPU, with random data, on which any number of its kernels can be checked and timed.
class Testbed {
 public:
  Testbed(const Context& context, const Job& job);

  /// Runs the kernel once, on the data as it was at first.
  void run(const Module& module);
  /// Throws RunError unless that run's result is right. The reference is slow, so it judges only a result that differs
  /// from the last right one.
  void require_right_result();
  double seconds_in_graph(const Module& module);

 private:
  const Job& job_;
  Buffers before_;
  DeviceBuffers device_;
  Shuttle shuttle_;
  Stream stream_;
  bool has_run_ = false;
  /// The last right result, if there was one. Each buffer lies in `before_` or in `changed_`.
  HostBuffers right_;
  std::vector<std::unique_ptr<std::byte[]>> changed_;
};

}  // namespace ptxdma::cli
