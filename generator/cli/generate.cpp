#include <fmt/format.h>

#include <set>

#include "cli/commands.hpp"
#include "cli/feeds.hpp"
#include "cli/files.hpp"
#include "cli/host_header.hpp"
#include "cli/job.hpp"
#include "cli/tile_picture.hpp"
#include "explain.hpp"
#include "feed/header.hpp"
#include "feed/module.hpp"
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
  const AnySpec spec = read_any_spec_file(options.spec);
  const std::string name = std::visit([](const auto& any) { return any.name; }, spec);
  const FeedSpec* feeds = std::get_if<FeedSpec>(&spec);
  std::vector<PrintedModule> modules;
  std::string feed_header;
  naming(options.spec, [&] {
    for (const int arch : archs) {
      if (feeds == nullptr) {
        const Kernel kernel = compile(std::get<Spec>(spec), {arch});
        modules.push_back({ptx::print(kernel.program, {arch}), kernel.manifest});
        continue;
      }
      const feed::Plan plan = feed::make_plan(*feeds, {arch});
      if (feed_header.empty()) feed_header = feed::write_header(*feeds, plan, {arch});
      if (!feeds->kernel) continue;
      auto [ptx, manifest] = feed::compile_module(*feeds, plan, feed::read_source_file(*feeds, options.spec), {arch});
      modules.push_back({std::move(ptx), std::move(manifest)});
    }
    if (modules.empty() && !options.header.empty()) {
      throw InputError(R"(--header embeds a module, and feeds make one only with a "kernel"; add that, or drop it)");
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
    const std::string stem = modules.size() == 1 ? name : fmt::format("{}.sm_{}", name, manifest.arch);
    add_file(directory / (stem + ".ptx"), ptx);
    add_file(directory / (stem + ".manifest.json"), write_manifest(manifest));
  }
  if (feeds != nullptr) add_file(directory / (name + ".cuh"), feed_header);
  if (!options.header.empty()) add_file(options.header, host_header(modules));
  OutputFiles(paths).write_text(texts);
}

void explain(const Options& options) {
  const ptx::Target target = ptx::Target::parse(options.arch);
  const AnySpec any = read_any_spec_file(options.spec);
  if (const auto* feeds = std::get_if<FeedSpec>(&any)) return explain_feeds(*feeds, options, target);
  const Spec& spec = std::get<Spec>(any);
  const std::string text = naming(options.spec, [&] { return ptxdma::explain(spec, target); });
  fmt::print("{}{}", text, text.ends_with('\n') ? "" : "\n");
  if (!options.svg.empty())
    OutputFiles(std::vector{std::filesystem::path(options.svg)}).write_text({draw_tiles(spec, plan_for(spec, target))});
}

}  // namespace ptxdma::cli
