#include <fmt/format.h>

#include <set>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/host_header.hpp"
#include "cli/job.hpp"
#include "cli/tile_picture.hpp"
#include "spec/reader.hpp"

namespace ptxdma::cli {
namespace {

/// Oldest first, so that the order on the command line changes nothing.
std::set<int> parse_targets(const std::vector<std::string>& names) {
  std::set<int> archs;
  for (const std::string& name : names) archs.insert(ptx::Target::parse(name).arch);
  return archs;
}

}  // namespace

void gen(const Options& options) {
  const std::set<int> archs = parse_targets(options.archs);
  const Spec spec = read_spec_file(options.spec);
  std::vector<PrintedModule> modules;
  naming(options.spec, [&] {
    for (const int arch : archs) {
      const Kernel kernel = compile(spec, {arch});
      modules.push_back({ptx::print(kernel.program, {arch}), kernel.manifest});
    }
  });

  const std::filesystem::path directory = options.directory;
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) {
    throw InputError(
        fmt::format("-o {}: cannot make it a directory: {}; name another", options.directory, error.message()));
  }
  std::vector<std::filesystem::path> paths;
  std::vector<std::string> texts;
  const auto add_file = [&](std::filesystem::path path, std::string text) {
    paths.push_back(std::move(path));
    texts.push_back(std::move(text));
  };
  for (const auto& [ptx, manifest] : modules) {
    const std::string stem = modules.size() == 1 ? spec.name : fmt::format("{}.sm_{}", spec.name, manifest.arch);
    add_file(directory / (stem + ".ptx"), ptx);
    add_file(directory / (stem + ".manifest.json"), write_manifest(manifest));
  }
  if (!options.header.empty()) add_file(options.header, host_header(modules));
  OutputFiles(paths).write_text(texts);
}

void explain(const Options& options) {
  const ptx::Target target = ptx::Target::parse(options.arch);
  const Spec spec = read_spec_file(options.spec);
  const std::string text = naming(options.spec, [&] { return ptxdma::explain(spec, target); });
  fmt::print("{}{}", text, text.ends_with('\n') ? "" : "\n");
  if (!options.svg.empty())
    OutputFiles(std::vector{std::filesystem::path(options.svg)}).write_text({draw_tiles(spec, plan_for(spec, target))});
}

}  // namespace ptxdma::cli
