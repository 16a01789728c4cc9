#include "cli/suite.hpp"

#include <fmt/format.h>

#include <sstream>

#include "cli/files.hpp"
#include "ptxdma/errors.hpp"
#include "spec/reader.hpp"

namespace ptxdma::cli {

Spec SpecSource::read() const { return line ? read_spec(*line, origin) : read_spec_file(origin); }

std::vector<SpecSource> specs_in(const std::string& path) {
  if (!path.ends_with(".jsonl")) return {{path}};
  std::vector<SpecSource> sources;
  std::istringstream lines(read_text(path));
  size_t number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const size_t start = line.find_first_not_of(" \t\r");
    if (start == std::string::npos || line.compare(start, 2, "//") == 0) continue;
    sources.push_back({fmt::format("{}:{}", path, number), line});
  }
  if (sources.empty()) throw InputError(fmt::format("{}: the suite is empty; put a spec on each line", path));
  return sources;
}

}  // namespace ptxdma::cli
