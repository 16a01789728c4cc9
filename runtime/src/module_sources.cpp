// Module's named constructors: finding the text to load.

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <sstream>

#include "jit.hpp"
#include "ptxdma/detail/blaming.hpp"
#include "ptxdma/runtime.hpp"

namespace ptxdma {
namespace {

std::string read_text(const std::filesystem::path& path) {
  std::error_code error;
  const std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path, error)) {
    throw InputError(fmt::format("{}: cannot read it; name a file that `ptxdma gen` wrote", path.string()));
  }
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

struct Candidate {
  std::string_view ptx;
  Manifest manifest;
};

Module load_best(std::vector<Candidate> candidates) {
  if (candidates.empty()) throw InputError("there is no module to choose from; give at least one");
  for (const Candidate& candidate : candidates) {
    if (candidate.manifest.entry == candidates.front().manifest.entry) continue;
    throw InputError(fmt::format("{} and {} are different kernels; give one spec's modules for several targets",
                                 candidates.front().manifest.entry, candidate.manifest.entry));
  }
  std::ranges::sort(candidates, std::greater(), [](const Candidate& candidate) { return candidate.manifest.arch; });
  for (size_t i = 0; i + 1 < candidates.size(); ++i) {
    try {
      return {candidates[i].ptx, candidates[i].manifest};
    } catch (const WrongTarget&) {
      continue;
    }
  }
  // If the oldest does not fit either, its error says what to regenerate.
  return {candidates.back().ptx, candidates.back().manifest};
}

}  // namespace

Module Module::from_text(std::string_view ptx, std::string_view manifest_json) {
  return {ptx, read_manifest(manifest_json)};
}

Module Module::from_files(const std::filesystem::path& ptx, const std::filesystem::path& manifest) {
  const std::string ptx_text = read_text(ptx);
  const std::string manifest_text = read_text(manifest);
  return blaming(manifest.string(), [&] { return from_text(ptx_text, manifest_text); });
}

Module Module::best_of(std::span<const ModuleText> candidates) {
  std::vector<Candidate> parsed;
  for (const auto& [ptx, manifest] : candidates) parsed.push_back({ptx, read_manifest(manifest)});
  return load_best(std::move(parsed));
}

Module Module::best_of_files(const std::vector<std::filesystem::path>& ptx_files) {
  std::deque<std::string> texts;  // Keeps its elements in place.
  std::vector<Candidate> parsed;
  for (std::filesystem::path file : ptx_files) {
    texts.push_back(read_text(file));
    const std::string manifest = read_text(file.replace_extension(".manifest.json"));
    parsed.push_back({texts.back(), blaming(file.string(), [&] { return read_manifest(manifest); })});
  }
  return load_best(std::move(parsed));
}

}  // namespace ptxdma
