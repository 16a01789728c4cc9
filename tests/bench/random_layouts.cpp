// Prints a suite of large random layouts: those that the emulator's counts rank worst, and a sample of the others.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "cli/job.hpp"
#include "cli/parallel.hpp"
#include "forecast.hpp"
#include "spec/reader.hpp"
#include "support/random_spec.hpp"

namespace ptxdma {
namespace {

constexpr int64_t kMiB = 1 << 20;
constexpr uint64_t kSpecsPerSeed = 1'000'000;

struct Options {
  uint64_t seed = 1;
  size_t count = 2000;
  size_t worst = 30;
  size_t sample = 100;
};

struct Layout {
  nlohmann::json spec;
  /// Of its limit, as predicted.
  double share = 1;
};

/// Larger arrays take long to allocate, and larger tables long to shuffle.
bool is_quick_to_time(const std::string& text) {
  const cli::Job job = cli::make_job("random", read_spec(text), {});
  const std::vector<size_t> lengths = cli::buffer_lengths(job);
  for (size_t k = 0; k < lengths.size(); ++k) {
    const bool is_table = job.spec.signature.buffers[k].name.contains("ids");
    if (std::cmp_greater(lengths[k], (is_table ? 16 : 2048) * kMiB)) return false;
  }
  return true;
}

std::vector<Layout> draw(const Options& options) {
  const testing::RandomSpecOptions large{
      .random_schedule = false, .for_timing = true, .least_bytes = 128 * kMiB, .most_bytes = 384 * kMiB};
  std::vector<Layout> layouts;
  for (uint64_t number = options.seed * kSpecsPerSeed; layouts.size() < options.count; ++number) {
    const std::string text = testing::random_spec(number, large);
    if (!is_quick_to_time(text)) continue;
    layouts.push_back({nlohmann::json::parse(text)});
    layouts.back().spec["name"] = fmt::format("random_{}", number);
  }
  return layouts;
}

void print(std::string_view title, std::span<const Layout> layouts) {
  fmt::print("// {}\n", title);
  for (const Layout& layout : layouts) fmt::print("{}\n", layout.spec.dump());
}

void run(const Options& options) {
  std::vector<Layout> layouts = draw(options);
  print("The first that were drawn", std::span(layouts).first(std::min(options.sample, layouts.size())));
  if (options.worst == 0) return;
  cli::in_parallel(layouts.size(), [&](size_t k) {
    const Spec spec = read_spec(layouts[k].spec.dump());
    const Forecast expected = forecast(spec).value();
    layouts[k].share = expected.speed / expected.limit;
  });
  std::ranges::stable_sort(layouts, {}, &Layout::share);
  print(fmt::format("The worst of {}", layouts.size()),
        std::span(layouts).first(std::min(options.worst, layouts.size())));
}

}  // namespace
}  // namespace ptxdma

int main(int argc, char** argv) try {
  CLI::App app("Prints a suite of large random layouts, for `limits` or `ptxdma bench`");
  ptxdma::Options options;
  app.add_option("--seed", options.seed)->capture_default_str();
  app.add_option("--count", options.count, "How many to draw and rank")->capture_default_str();
  app.add_option("--worst", options.worst, "How many of the worst to print")->capture_default_str();
  app.add_option("--sample", options.sample, "How many to print whatever their rank")->capture_default_str();
  CLI11_PARSE(app, argc, argv);
  ptxdma::run(options);
} catch (const std::exception& error) {
  fmt::print(stderr, "random_layouts: {}\n", error.what());
  return 1;
}
