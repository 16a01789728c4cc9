#include "cli/bench_report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "ptxdma/errors.hpp"

namespace ptxdma::cli {
namespace {

using Json = nlohmann::ordered_json;

void print_line(const std::string& line) {
  fmt::print("{}\n", line);
  if (std::fflush(stdout) != 0) throw RunError("cannot write to standard output");
}

void print_json(const Json& object) { print_line(object.dump(-1, ' ', false, Json::error_handler_t::replace)); }

double rounded(double value) { return std::round(value * 1000) / 1000; }

}  // namespace

void BenchReport::start(const std::string& device, double copy_rate) {
  device_ = device;
  copy_rate_ = copy_rate;
  if (options_.json) return;
  print_line(fmt::format("{}: a 256 MiB copy moves {:.0f} GB/s, read plus written", device, copy_rate / 1e9));
  print_line(fmt::format("{:32}{:>12}{:>10}{:>11}{:>13}", "", "time (us)", "GB/s", "% of copy", "memcpy (us)"));
}

void BenchReport::add(const Timing& timing) const {
  const double rate = timing.seconds > 0 ? static_cast<double>(timing.useful_bytes) / timing.seconds : 0;
  const double percent = 100 * rate / copy_rate_;
  if (!options_.json) {
    std::string label = timing.name;
    for (const auto& [name, value] : timing.swept) label += fmt::format(" {}={}", name, value);
    print_line(fmt::format("{:32}{:12.2f}{:10.0f}{:11.1f}{:13.2f}", label, timing.seconds * 1e6, rate / 1e9, percent,
                           timing.memcpy_seconds * 1e6));
    return;
  }
  print_json({{"spec", timing.origin},
              {"name", timing.name},
              {"swept", timing.swept},
              {"bytes", timing.useful_bytes},
              {"microseconds", rounded(timing.seconds * 1e6)},
              {"gb_per_s", rounded(rate / 1e9)},
              {"percent_of_copy", rounded(percent)},
              {"memcpy_microseconds", rounded(timing.memcpy_seconds * 1e6)},
              {"copy_gb_per_s", rounded(copy_rate_ / 1e9)},
              {"device", device_},
              {"graph", options_.graph},
              {"checked", !options_.no_check}});
}

void BenchReport::add(const std::string& origin, const Failure& failure) {
  if (exit_code_ != kExitFailure) exit_code_ = failure.exit_code;
  complain(failure.message.starts_with(origin) ? failure.message : fmt::format("{}: {}", origin, failure.message));
  if (options_.json) print_json({{"spec", origin}, {"error", failure.message}});
}

}  // namespace ptxdma::cli
