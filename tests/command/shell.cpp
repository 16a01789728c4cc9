#include "command/shell.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <map>

namespace ptxdma::testing {
namespace {

std::map<std::string, std::string> snapshot(const std::filesystem::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    files[entry.path()] = entry.is_regular_file() ? read_file(entry.path()) : "";
  }
  return files;
}

}  // namespace

Shell::Shell() {
  write("flip.json", R"({"name": "flip", "sizes": {"n": {"typical": 2, "max": 100000}}, "transfers": [
      {"dtype": "u8", "shape": ["n", 3], "src": "src", "dst": "dst", "permute": [1, 0]}]})");
  write("pick.json", R"({"name": "pick", "transfers": [{"dtype": "u8", "shape": [3, 2], "dst": "dst",
      "src": {"buffer": "src", "index": {"buffer": "ids", "dtype": "i32", "extent": 4}}}]})");
  write("put.json", R"({"name": "put", "transfers": [{"dtype": "u8", "shape": [3], "src": "src",
      "dst": {"buffer": "dst", "index": {"buffer": "ids", "dtype": "i32", "extent": 4}}}]})");
  write("six", "abcdef");
}

Outcome Shell::operator()(const std::string& line) const {
  const Scratch streams;
  const std::string script = fmt::format(
      "cd '{0}' && export CUDA_VISIBLE_DEVICES=-1 && ptxdma() {{ '{1}' \"$@\"; }} && ({2}) </dev/null "
      ">'{3}/out' 2>'{3}/err'",
      path().string(), PTXDMA_COMMAND, line, streams.path().string());
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, streams.read("out"), streams.read("err")};
}

Outcome Shell::with_gpu(const std::string& line) const {
  return (*this)(fmt::format("export LD_LIBRARY_PATH='{}':$LD_LIBRARY_PATH; {}", FAKE_DRIVER_DIR, line));
}

void Shell::refuses(const std::string& line, int exit_code, const std::string& message) const {
  INFO(line);
  const auto before = snapshot(path());
  const Outcome outcome = (*this)(line);
  CHECK(outcome.exit_code == exit_code);
  CHECK_MENTIONS(outcome.err, message);
  CHECK((snapshot(path()) == before));
}

void Shell::write_indices(const std::string& name, std::initializer_list<int32_t> indices) const {
  write(name, {reinterpret_cast<const char*>(std::data(indices)), indices.size() * sizeof(int32_t)});
}

}  // namespace ptxdma::testing
