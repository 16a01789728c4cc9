#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ptxdma::testing {

inline const std::filesystem::path kProjectRoot = PTXDMA_SOURCE_DIR;

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view contents);

/// The JSON files in one of the project's folders, sorted. Throws if there are none.
std::vector<std::filesystem::path> spec_files(const std::filesystem::path& folder = "specs");

/// A temporary folder that goes with its owner.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }
  void write(const std::string& name, std::string_view contents) const { write_file(path_ / name, contents); }
  std::string read(const std::string& name) const { return read_file(path_ / name); }
  /// Sorted, with the hidden ones.
  std::vector<std::string> names() const;

 private:
  std::filesystem::path path_;
};

}  // namespace ptxdma::testing
