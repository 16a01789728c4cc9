#pragma once

#include <string>
#include <vector>

/// Each command throws InputError for the user's mistakes, and anything else for other failures.
namespace ptxdma::cli {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;

/// The command line, as typed. Each command reads the part that it offers.
struct Options {
  std::string spec;
  std::vector<std::string> specs;
  std::string arch = "sm_75";
  /// For gen, which takes several.
  std::vector<std::string> archs{arch};
  std::string directory;
  std::string header;
  std::string svg;
  /// "gpu", "cpu", or empty for the GPU if there is one.
  std::string device;
  /// NAME=VALUE and BUFFER=FILE.
  std::vector<std::string> sizes;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// The file of tune's spec, or of bench's records.
  std::string output;
  double seconds = 30;
  std::string sweep;
  bool json = false;
  bool graph = false;
  bool no_check = false;
  bool no_copies = false;
  /// For bench to go on in a new process: all the words after its name, and a file of the records so far.
  std::vector<std::string> words;
  std::string resume;
};

void gen(const Options& options);
void run(const Options& options);
void check(const Options& options);
void explain(const Options& options);
void tune(const Options& options);
/// Reports each spec's failure itself and goes on. Returns the exit code.
int bench(const Options& options);
/// Likewise for each GPU.
int devices(const Options& options);

struct Failure {
  std::string message;
  int exit_code = kExitFailure;
};

/// What to tell the user about the exception being handled.
Failure current_failure();
/// Writes a line on standard error.
void complain(const std::string& message);

}  // namespace ptxdma::cli
