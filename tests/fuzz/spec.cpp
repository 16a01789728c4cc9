#include "fuzz/targets.hpp"
#include "kernel.hpp"
#include "ptx/passes.hpp"
#include "spec/reader.hpp"

namespace ptxdma::fuzz {

bool spec(std::string_view text) {
  const std::vector<ptx::Target> targets = ptx::Target::all();
  const ptx::Target target = targets[text.size() % targets.size()];
  std::string written;
  const bool generated = accepts([&] {
    const Kernel kernel = compile(read_spec(text), target);
    ptx::validate(kernel.program);
    ptx::print(kernel.program, target);
    written = write_manifest(kernel.manifest);
  });
  if (generated) require(manifest(written), "the runtime reads a generated manifest");
  return generated;
}

}  // namespace ptxdma::fuzz
