#pragma once

#include <future>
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
  /// Holds a RunError unless that run's result is right. The reference is slow, so it works in the background, and a
  /// result that equals the one before shares its verdict. The testbed must outlive the verdict.
  std::shared_future<void> verdict();
  double seconds_in_graph(const Module& module);

 private:
  const Job& job_;
  Buffers before_;
  DeviceBuffers device_;
  Shuttle shuttle_;
  Stream stream_;
  bool has_run_ = false;
  /// The result that was judged last. Each buffer lies in `before_` or in `changed_`.
  HostBuffers result_;
  std::vector<std::unique_ptr<std::byte[]>> changed_;
  std::shared_future<void> verdict_;
};

}  // namespace ptxdma::cli
