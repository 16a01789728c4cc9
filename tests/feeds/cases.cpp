#include "feeds/cases.hpp"

#include <fmt/format.h>

#include "spec/reader.hpp"
#include "support/scratch.hpp"

namespace ptxdma::testing {
namespace {

std::vector<std::string> with_each_buffering(const std::vector<std::string>& patterns, const std::string& engine) {
  const std::vector<std::string> schemes{
      R"("schedule": {"stages": 1})",
      R"("schedule": {"stages": 2}, "group_per_stage": true)",
      R"("schedule": {"stages": 2})",
      R"("schedule": {"stages": 3})",
      R"("schedule": {"stages": 1, "specialized": false})",
      R"("schedule": {"stages": 2, "specialized": false})",
      R"("schedule": {"stages": 4, "specialized": false})",
  };
  std::vector<std::string> specs;
  for (const std::string& pattern : patterns) {
    for (const std::string& scheme : schemes) {
      specs.push_back(fmt::format(
          R"({{"name": "relay", "sizes": {{"rows": 40, "columns": 200, "dump_bytes": 0, "verbs": 0, "slow": 0}},
              "transfers": [{{"name": "t", "dtype": "u32", "shape": ["rows", "columns"], "axes": ["y", "x"], {}, {}}}],
              "schedule": {{"engine": "{}", "dma_warps": 2}}, "loop": {{"grid": ["y", "x"], "walk": "y", "chunk": 7}},
              "kernel": {{"source": "relay.cu", "compute_warps": 3,
                         "params": [{{"buffer": "dump", "dtype": "u8", "shape": ["dump_bytes"], "written": true}}]}}}})",
          pattern, scheme, engine));
    }
  }
  return specs;
}

std::vector<std::string> plain_patterns(std::string_view global, std::string_view shared) {
  std::vector<std::string> patterns;
  for (const char* view : {R"("a")", R"({"buffer": "a", "strides": ["columns + 12", 1], "offset": 4})",
                           R"({"buffer": "a", "index": {"buffer": "ids", "dtype": "i32", "extent": 200}})"}) {
    patterns.push_back(fmt::format(R"("tile": [4, 64], "{}": {}, "{}": "shared")", global, view, shared));
  }
  return patterns;
}

}  // namespace

Planned::Planned(const std::string& text, ptx::Target target)
    : text(text), spec(std::get<FeedSpec>(read_any_spec(text))), plan(feed::make_plan(spec, target)) {}

std::vector<std::string> load_cases(const std::string& engine) {
  std::vector<std::string> patterns = plain_patterns("src", "dst");
  for (const char* halo : {R"("tile": [4, 64], "halo": {"radius": [2, [1, 3]], "boundary": "reflect"})",
                           R"("tile": [1, 64], "halo": {"radius": [[1, 2], 4], "value": 7})"}) {
    patterns.push_back(fmt::format(R"("src": "a", "dst": "shared", {})", halo));
  }
  return with_each_buffering(patterns, engine);
}

std::vector<std::string> store_cases() { return with_each_buffering(plain_patterns("dst", "src"), "ldg"); }

std::vector<SizeValues> case_sizes() {
  std::vector<SizeValues> all;
  for (const auto& [rows, columns] : {std::pair(0, 8), {1, 1}, {7, 64}, {12, 61}, {15, 36}, {45, 200}, {38, 131}}) {
    all.push_back({{"rows", rows}, {"columns", columns}, {"dump_bytes", 0}, {"verbs", 0}, {"slow", 0}});
  }
  return all;
}

feed::SourceFile relay_source() {
  const std::filesystem::path path = kProjectRoot / "tests/feeds/relay.cu";
  return {path, read_file(path)};
}

}  // namespace ptxdma::testing
