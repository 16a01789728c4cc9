// The time from a new spec to its first result, in a warm process with the driver's JIT cache off.
//
//   first_result SPEC_OR_SUITE...

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "cli/measure.hpp"
#include "cli/suite.hpp"

namespace ptxdma::cli {
namespace {

constexpr std::array kColumns{"read", "plan", "lower", "print", "JIT", "run", "total"};
using Times = std::array<double, kColumns.size()>;

/// In milliseconds. The buffers are there already, as a caller's would be.
Times time_first_result(const SpecSource& source, const Job& job, ptx::Target target) {
  const Stream stream;
  const DeviceBuffers device(job.spec.signature, buffer_lengths(job));
  Buffers indices = random_indices(job);
  device.upload(stream, spans_of(indices));
  malloc_trim(0);  // Or the planner's first allocation would tidy up after the shuffling of the indices.

  Times times{};
  auto next = times.begin();
  auto last = std::chrono::steady_clock::now();
  const auto lap = [&] {
    const auto now = std::chrono::steady_clock::now();
    *next++ = std::chrono::duration<double, std::milli>(now - std::exchange(last, now)).count();
  };
  const Spec spec = source.read();
  lap();
  const plan::Plan plan = plan_for(spec, target);
  lap();
  const Kernel kernel = compile(spec, plan, target);
  lap();
  const std::string text = ptx::print(kernel.program, target);
  lap();
  const Module module(text, kernel.manifest);
  lap();
  module.launch(stream, device.pointers(), job.sizes);
  module.synchronize(stream);
  lap();
  times.back() = std::reduce(times.begin(), next);
  return times;
}

void print_row(std::string_view label, const Times& times) {
  fmt::print("{:32}{:8.1f}\n", label, fmt::join(times, ""));
  std::fflush(stdout);
}

/// Of each column by itself.
Times quantile(std::vector<Times> rows, double fraction) {
  Times times{};
  for (size_t column = 0; column < times.size(); ++column) {
    std::ranges::sort(rows, {}, [&](const Times& row) { return row[column]; });
    times[column] = rows[static_cast<size_t>(fraction * static_cast<double>(rows.size() - 1))][column];
  }
  return times;
}

void time_all(const std::vector<std::string>& paths) {
  if (paths.empty()) throw InputError("name specs or suites, as in specs/*.json tests/bench/cases.jsonl");
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  const Context context;
  const ptx::Target target = target_for(context);
  const SpecSource warm_up{"warm-up", R"({"name": "warm_up", "transfers": [
      {"dtype": "u8", "shape": [99], "src": "src", "dst": "dst"}]})"};
  time_first_result(warm_up, make_job(warm_up.origin, warm_up.read(), {}), target);

  fmt::print("{}: milliseconds\n{:32}{:>8}\n", context.device_name(), "", fmt::join(kColumns, ""));
  std::vector<Times> rows;
  for (const std::string& path : paths) {
    for (const SpecSource& source : specs_in(path)) {
      const Job job = make_job(source.origin, source.read(), {});
      print_row(job.spec.name, rows.emplace_back(time_first_result(source, job, target)));
    }
  }
  print_row("median", quantile(rows, 0.5));
  print_row("90th percentile", quantile(rows, 0.9));
  print_row("most", quantile(rows, 1));
}

}  // namespace
}  // namespace ptxdma::cli

int main(int argc, char** argv) {
  try {
    ptxdma::cli::time_all({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "first_result: {}\n", error.what());
    return 1;
  }
}
