#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "kernel.hpp"
#include "ptxdma/errors.hpp"
#include "spec/reference.hpp"

namespace ptxdma::cli {

/// A spec with its sizes chosen and checked.
struct Job {
  /// The spec's file, for messages.
  std::string origin;
  Spec spec;
  SizeValues sizes;
};

/// The two sides of an argument's equals sign. `form` is how the error says to write it.
std::pair<std::string, std::string> split_assignment(const char* flag, const std::string& text, const char* form);
int64_t parse_integer(const std::string& digits);
/// Reads `--set` arguments.
SizeValues parse_sizes(const std::vector<std::string>& assignments);
/// Sizes that are not `given` take their typical values.
Job make_job(std::string origin, Spec spec, const SizeValues& given);

/// Calls `action`, putting the file's name before any InputError.
auto naming(const std::string& origin, const auto& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(origin + ": " + error.what());
  }
}

/// Also checks that the job's sizes fit a grid.
Kernel compile_job(const Job& job, ptx::Target target);

std::vector<size_t> buffer_lengths(const Job& job);
Buffers random_contents(const Job& job);

struct BufferFile {
  size_t buffer;
  std::string path;
};

/// Reads the BUFFER=FILE arguments of `flag`.
std::vector<BufferFile> parse_buffer_files(const Job& job, const char* flag,
                                           const std::vector<std::string>& assignments);
/// What the buffers hold before a run: the input files and otherwise zeros or, with no file at all, random data.
Buffers initial_contents(const Job& job, const std::vector<BufferFile>& inputs, const std::vector<BufferFile>& outputs);

}  // namespace ptxdma::cli
