#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/scratch.hpp"

/// The CUDA Toolkit's programs, none of which needs a GPU. A test that needs one says so, and is then counted
/// as skipped where it is missing: `TEST_CASE("..." * doctest::skip(!toolkit::has_ptxas()))`.
namespace ptxdma::toolkit {

inline std::optional<std::filesystem::path> find_on_path(std::string_view program) {
  const char* path = std::getenv("PATH");
  std::istringstream directories(path ? path : "");
  for (std::string directory; std::getline(directories, directory, ':');) {
    std::filesystem::path candidate = std::filesystem::path(directory) / program;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

inline bool has_ptxas() { return find_on_path("ptxas").has_value(); }
inline bool has_nvdisasm() { return has_ptxas() && find_on_path("nvdisasm").has_value(); }

inline std::string shell_word(const std::filesystem::path& path) {
  std::string word = "'";
  for (char c : path.string()) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

/// Returns whether it succeeded, and appends both of its output streams.
inline bool run(const std::string& command, std::string& output) {
  FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  if (!pipe) throw std::runtime_error("cannot start " + command);
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  return pclose(pipe) == 0;
}

struct Assembly {
  bool accepted = false;
  /// What `ptxas -v` wrote: errors, warnings, registers, barriers and spills.
  std::string log;
  /// The SASS, if it was asked for and ptxas accepted the text.
  std::string disassembly;

  bool has_warnings() const { return log.contains("warning"); }
  bool spills() const { return !log.contains(" 0 bytes spill stores, 0 bytes spill loads"); }
};

enum class Disassemble { no, yes };

/// Assembles one kernel for sm_`arch`. Throws if a program that it needs is not on PATH.
inline Assembly assemble(std::string_view ptx, int arch, Disassemble disassemble = Disassemble::no) {
  const auto program = [](const std::string& name) {
    const auto path = find_on_path(name);
    if (!path) throw std::runtime_error(name + " is not on PATH");
    return shell_word(*path);
  };
  const testing::Scratch scratch;
  scratch.write("kernel.ptx", ptx);
  const std::string source = shell_word(scratch.path() / "kernel.ptx");
  const std::string cubin = shell_word(scratch.path() / "kernel.cubin");

  Assembly result;
  result.accepted =
      run(program("ptxas") + " -v -arch sm_" + std::to_string(arch) + " -o " + cubin + " " + source, result.log);
  if (result.accepted && disassemble == Disassemble::yes &&
      !run(program("nvdisasm") + " -c " + cubin, result.disassembly)) {
    throw std::runtime_error("nvdisasm failed: " + result.disassembly);
  }
  return result;
}

/// Older toolkits do not know the newest targets.
inline bool ptxas_knows(int arch) {
  std::string help;
  run("ptxas --help", help);
  return help.contains("'sm_" + std::to_string(arch) + "'");
}

}  // namespace ptxdma::toolkit
