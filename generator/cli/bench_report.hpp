#pragma once

#include <cstdint>
#include <string>

#include "cli/commands.hpp"
#include "ptxdma/polynomial.hpp"

namespace ptxdma::cli {

struct Timing {
  std::string origin;
  std::string name;
  SizeValues swept;
  int64_t useful_bytes = 0;
  double seconds = 0;
  /// Of the driver's copy that reads and writes as many bytes.
  double memcpy_seconds = 0;
};

/// Prints each of bench's results as it comes, so that an interrupted sweep keeps them.
class BenchReport {
 public:
  explicit BenchReport(const Options& options) : options_(options) {}

  /// Must come before any timing. `copy_rate` is in bytes read and written per second.
  void start(const std::string& device, double copy_rate);
  void add(const Timing& timing) const;
  void add(const std::string& origin, const Failure& failure);

  bool started() const { return copy_rate_ > 0; }
  /// 1 after any failure but bad input, else 2 after that, else 0.
  int exit_code() const { return exit_code_; }

 private:
  const Options& options_;
  std::string device_;
  double copy_rate_ = 0;
  int exit_code_ = 0;
};

}  // namespace ptxdma::cli
