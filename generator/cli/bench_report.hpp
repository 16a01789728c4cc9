#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/files.hpp"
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
  /// Takes over the records in the file that `options.resume` names, if any.
  explicit BenchReport(const Options& options);

  /// Must come before any timing. `copy_rate` is in bytes read and written per second.
  void start(const std::string& device, double copy_rate);
  void add(const Timing& timing);
  void add(const std::string& origin, const Failure& failure);
  /// Prints the mean and writes the output file. Returns 1 after any failure but bad input, else 2 after that, else 0.
  int finish() const;

  bool started() const { return copy_rate_ > 0; }
  /// Whether an earlier process has reported on the spec.
  bool inherited(const std::string& origin) const;
  /// One JSON object for each result, each on a line.
  const std::string& records() const { return records_; }

 private:
  void record(const std::string& line);

  const Options& options_;
  std::optional<OutputFiles> output_;
  std::string device_;
  double copy_rate_ = 0;
  int exit_code_ = 0;
  std::string records_;
  /// Origins as JSON, which cannot hold every file name as it is.
  std::set<std::string> inherited_;
  /// Of the jobs that move anything.
  std::vector<double> percents_;
};

}  // namespace ptxdma::cli
