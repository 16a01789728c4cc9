#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace ptxdma::cli {

/// Reads up to `wanted` bytes or, with `whole`, on to the end of any file that has one. Throws InputError.
std::vector<std::byte> read_bytes(const std::filesystem::path& path, size_t wanted, bool whole);
std::string read_text(const std::filesystem::path& path);

/// Files that are written all together or not at all.
class OutputFiles {
 public:
  /// Throws InputError for a path that cannot be written or is named twice, so that no work is wasted.
  explicit OutputFiles(const std::vector<std::filesystem::path>& paths);

  bool include_standard_output() const;
  /// One entry per path. Throws RunError with every file as it was; only devices and pipes cannot be put back.
  void write(const std::vector<std::span<const std::byte>>& contents) const;
  void write_text(const std::vector<std::string>& texts) const;

 private:
  enum class Kind { file, device, standard_output };
  struct Output {
    /// A file's has its links resolved, so that they survive its replacement.
    std::filesystem::path path;
    Kind kind;
  };

  static Output classify(const std::filesystem::path& path);

  std::vector<Output> outputs_;
};

}  // namespace ptxdma::cli
