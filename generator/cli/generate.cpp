#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/job.hpp"
#include "spec/reader.hpp"

namespace ptxdma::cli {

void gen(const Options& options) {
  const ptx::Target target = ptx::Target::parse(options.arch);
  const Spec spec = read_spec_file(options.spec);
  std::string ptx;
  std::string manifest;
  naming(options.spec, [&] {
    const Kernel kernel = compile(spec, target);
    ptx = ptx::print(kernel.program, target);
    manifest = write_manifest(kernel.manifest);
  });

  const std::filesystem::path directory = options.directory;
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) {
    throw InputError(
        fmt::format("-o {}: cannot make it a directory: {}; name another", options.directory, error.message()));
  }
  const std::vector paths{directory / (spec.name + ".ptx"), directory / (spec.name + ".manifest.json")};
  OutputFiles(paths).write({std::as_bytes(std::span(ptx)), std::as_bytes(std::span(manifest))});
}

void explain(const Options& options) {
  const ptx::Target target = ptx::Target::parse(options.arch);
  const Spec spec = read_spec_file(options.spec);
  const std::string text = naming(options.spec, [&] { return ptxdma::explain(spec, target); });
  fmt::print("{}{}", text, text.ends_with('\n') ? "" : "\n");
}

}  // namespace ptxdma::cli
