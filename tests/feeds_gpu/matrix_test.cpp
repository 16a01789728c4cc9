#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/parallel.hpp"
#include "feed/tile_dump.hpp"
#include "feeds_gpu/loaded_feeds.hpp"
#include "gpu/harness.hpp"
#include "support/feed_contents.hpp"

namespace ptxdma::testing {
namespace {

/// Returns what went wrong, if anything.
std::string relay(const Planned& planned, const Module& module, SizeValues sizes) {
  const Signature& signature = planned.spec.signature;
  const feed::TileDump dump(planned.plan.feeds[0], sizes);
  sizes["dump_bytes"] = dump.bytes();
  Buffers before = random_contents(planned.spec, sizes);
  Buffers after = before;
  cli::run_on_gpu(module, sizes, spans_of(after));
  // The dump is the last buffer, and no business of the reference's.
  if (planned.spec.feeds[0].loads()) before.back() = after.back();
  const auto differences = dump.compare(signature, spans_of(before), spans_of(after), after.back());
  return differences.empty() ? "" : fmt::format("sizes {}: {}\n", sizes, differences.front());
}

std::string try_case(const std::string& text) {
  const LoadedFeeds loaded(text, relay_source());
  std::string failures;
  for (SizeValues sizes : case_sizes()) {
    for (const auto& [verbs, slow] : {std::pair(0, 0), {0, 1}, {0, 2}, {1, 1}, {1, 2}}) {
      sizes["verbs"] = verbs;
      sizes["slow"] = slow;
      failures += relay(loaded.planned, loaded.module, sizes);
    }
  }
  return failures;
}

/// On all cores, since compiling takes most of the time.
void try_cases(const std::vector<std::string>& cases, int first_arch) {
  if (gpu().arch() < first_arch) {
    MESSAGE("skipped: this needs sm_", first_arch);
    return;
  }
  std::vector<std::string> failures(cases.size());
  cli::in_parallel(cases.size(), [&](size_t k) {
    gpu().make_current();
    try {
      failures[k] = try_case(cases[k]);
    } catch (const std::exception& error) {
      failures[k] = error.what();
    }
  });
  for (size_t k = 0; k < cases.size(); ++k) CHECK_MESSAGE(failures[k].empty(), failures[k], cases[k]);
}

TEST_SUITE("matrix" * doctest::skip(!feed::has_nvrtc())) {
  TEST_CASE("loads by ldg") { try_cases(load_cases("ldg"), 75); }
  TEST_CASE("loads by cp.async") { try_cases(load_cases("cp.async"), 80); }
  TEST_CASE("loads by bulk copies") { try_cases(load_cases("bulk"), 90); }
  TEST_CASE("stores") { try_cases(store_cases(), 75); }
}

}  // namespace
}  // namespace ptxdma::testing
