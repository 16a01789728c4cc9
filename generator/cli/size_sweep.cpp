#include "cli/size_sweep.hpp"

#include <fmt/format.h>

#include "cli/job.hpp"

namespace ptxdma::cli {
namespace {

constexpr size_t kMostValues = 1024;

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

void add_range(const std::string& range, std::vector<int64_t>& values) {
  std::vector<int64_t> numbers;
  for (const std::string& digits : split(range, ':')) numbers.push_back(parse_integer(digits));
  const int64_t last = numbers.size() > 1 ? numbers[1] : numbers[0];
  const int64_t step = numbers.size() > 2 ? numbers[2] : 1;
  if (numbers.size() > 3 || last < numbers[0] || step < 1) {
    throw InputError(fmt::format("'{}' is not a rising range; write FIRST:LAST or FIRST:LAST:STEP", range));
  }
  for (__int128 value = numbers[0]; value <= last; value += step) {
    if (values.size() == kMostValues) throw InputError(fmt::format("more than {} values; use a step", kMostValues));
    values.push_back(static_cast<int64_t>(value));
  }
}

}  // namespace

SizeSweep parse_sweep(const std::string& text) {
  const std::pair<std::string, std::string> sides = split_assignment("--sweep", text, "NAME=FIRST:LAST");
  SizeSweep sweep{sides.first};
  naming("--sweep " + text, [&] {
    for (const std::string& range : split(sides.second, ',')) add_range(range, sweep.values);
  });
  return sweep;
}

}  // namespace ptxdma::cli
