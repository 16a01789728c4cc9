#pragma once

#include <string>

#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace ptxdma::testing {

struct Outcome {
  int exit_code = 0;
  std::string out;
  std::string err;
};

/// A folder in which to run the command, with no GPU in sight. It starts with:
///   flip.json    transposes `n` rows of 3 bytes, typically 2, from `src` to `dst`
///   pick.json    gathers 3 of the 4 two-byte rows of `src` into `dst`, by the i32 `ids`
///   put.json     scatters 3 bytes among 4 likewise
///   six          the bytes "abcdef"
class Shell : public Scratch {
 public:
  Shell();

  /// Runs a line of sh, in which `ptxdma` is the command under test.
  Outcome operator()(const std::string& line) const;
  /// The same, with the fake driver as the GPU.
  Outcome with_gpu(const std::string& line) const;
  /// Checks the exit code and the message, and that no file changed.
  void refuses(const std::string& line, int exit_code, const std::string& message) const;
  void write_indices(const std::string& name, std::initializer_list<int32_t> indices) const;
};

}  // namespace ptxdma::testing
