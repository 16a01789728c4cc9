#include "feed/module.hpp"

#include <fmt/format.h>

#include <charconv>
#include <fstream>
#include <sstream>

#include "feed/header.hpp"
#include "ptxdma/arguments.hpp"
#include "ptxdma/errors.hpp"
#include "spec/wording.hpp"

namespace ptxdma::feed {
namespace {

/// Ten times the number in the `.version` directive.
int version_of(const std::string& ptx) {
  constexpr std::string_view kDirective = "\n.version ";
  const size_t at = ptx.find(kDirective);
  if (at == std::string::npos) throw RunError("NVRTC's PTX has no .version");
  int major = 0;
  const char* dot = std::from_chars(&ptx[at + kDirective.size()], ptx.data() + ptx.size(), major).ptr;
  return major * 10 + (dot[1] - '0');
}

/// The names of its parameters and labels start with the entry's, and follow it.
std::string with_entry_named(std::string ptx, const std::string& name) {
  for (size_t at = 0; (at = ptx.find(kEntry, at)) != std::string::npos; at += name.size()) {
    ptx.replace(at, kEntry.size(), name);
  }
  return ptx;
}

}  // namespace

SourceFile read_source_file(const FeedSpec& spec, const std::filesystem::path& spec_file) {
  const std::filesystem::path path = spec_file.parent_path() / spec.kernel->source;
  std::error_code error;
  std::ostringstream text;
  if (!std::filesystem::is_regular_file(path, error) || !(text << std::ifstream(path).rdbuf())) {
    throw InputError(fmt::format(R"(kernel.source: "{}" cannot be read; name a .cu file, from the spec's folder)",
                                 excerpt(spec.kernel->source.string())));
  }
  return {path, text.str()};
}

UserModule compile_module(const FeedSpec& spec, const Plan& plan, const SourceFile& source, ptx::Target target) {
  GridShare grid;
  for (const Loop::Axis& axis : spec.loop->axes) {
    if (axis.chunk) grid.axes.push_back({axis.extent, axis.tile * *axis.chunk});
  }
  if (grid.axes.empty()) grid.axes.push_back({1, 1});
  Manifest manifest{.entry = spec.name,
                    .arch = target.arch,
                    .signature = spec.signature,
                    .grid = {grid},
                    .block_threads = plan.threads,
                    .shared_bytes = static_cast<int>(plan.shared_bytes)};
  grid_blocks(manifest, typical_sizes(spec.signature));

  const std::string ptx = compile_cuda({source.path, write_entry(spec, plan, source.text)},
                                       {spec.name + ".cuh", write_header(spec, plan, target)}, target);
  manifest.ptx_version = version_of(ptx);
  return {with_entry_named(ptx, spec.name), std::move(manifest)};
}

}  // namespace ptxdma::feed
