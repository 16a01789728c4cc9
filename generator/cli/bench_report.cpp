#include "cli/bench_report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "ptxdma/errors.hpp"

namespace ptxdma::cli {
namespace {

using Json = nlohmann::ordered_json;

void print_line(const std::string& line) {
  fmt::print("{}\n", line);
  if (std::fflush(stdout) != 0) throw RunError("cannot write to standard output");
}

std::string on_one_line(const Json& object) { return object.dump(-1, ' ', false, Json::error_handler_t::replace); }

double rounded(double value) { return std::round(value * 1000) / 1000; }

}  // namespace

BenchReport::BenchReport(const Options& options) : options_(options) {
  if (!options.output.empty()) output_ = OutputFiles({options.output});
  if (options.resume.empty()) return;
  exit_code_ = kExitFailure;
  records_ = read_text(options.resume);
  std::istringstream lines(records_);
  for (std::string line; std::getline(lines, line);) {
    const Json earlier = Json::parse(line);
    inherited_.insert(on_one_line(earlier.at("spec")));
    if (const double percent = earlier.value("percent_of_copy", 0.0); percent > 0) percents_.push_back(percent);
  }
}

bool BenchReport::inherited(const std::string& origin) const { return inherited_.contains(on_one_line(origin)); }

void BenchReport::start(const std::string& device, double copy_rate) {
  device_ = device;
  copy_rate_ = copy_rate;
  if (options_.json) return;
  print_line(fmt::format("{}: a 256 MiB copy moves {:.0f} GB/s, read plus written", device, copy_rate / 1e9));
  print_line(fmt::format("{:32}{:>12}{:>10}{:>11}{:>13}", "", "time (us)", "GB/s", "% of copy", "memcpy (us)"));
}

void BenchReport::add(const Timing& timing) {
  const double rate = timing.seconds > 0 ? static_cast<double>(timing.useful_bytes) / timing.seconds : 0;
  const double percent = 100 * rate / copy_rate_;
  if (percent > 0) percents_.push_back(percent);
  if (!options_.json) {
    std::string label = timing.name;
    for (const auto& [name, value] : timing.swept) label += fmt::format(" {}={}", name, value);
    print_line(fmt::format("{:32}{:12.2f}{:10.0f}{:11.1f}{:13.2f}", label, timing.seconds * 1e6, rate / 1e9, percent,
                           timing.memcpy_seconds * 1e6));
  }
  record(on_one_line({{"spec", timing.origin},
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
                      {"checked", !options_.no_check}}));
}

void BenchReport::add(const std::string& origin, const Failure& failure) {
  if (exit_code_ != kExitFailure) exit_code_ = failure.exit_code;
  complain(failure.message.starts_with(origin) ? failure.message : fmt::format("{}: {}", origin, failure.message));
  record(on_one_line({{"spec", origin}, {"error", failure.message}}));
}

void BenchReport::record(const std::string& line) {
  if (options_.json) print_line(line);
  records_ += line + '\n';
}

int BenchReport::finish() const {
  if (!options_.json && percents_.size() > 1) {
    double logarithms = 0;
    for (const double percent : percents_) logarithms += std::log(percent);
    print_line(fmt::format("{:54}{:11.1f}", fmt::format("geometric mean of {}", percents_.size()),
                           std::exp(logarithms / static_cast<double>(percents_.size()))));
  }
  if (output_) output_->write_text({records_});
  return exit_code_;
}

}  // namespace ptxdma::cli
