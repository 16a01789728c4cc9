#include <fmt/format.h>

#include "kernel.hpp"
#include "library/emulation.hpp"
#include "ptxdma/arguments.hpp"
#include "ptxdma/generator.hpp"
#include "spec/reader.hpp"

namespace ptxdma {

struct GeneratedKernel::Parts {
  Kernel kernel;
  std::string ptx;
};

GeneratedKernel::GeneratedKernel(std::string_view spec_json, int arch) {
  const ptx::Target target = ptx::Target::parse(fmt::format("sm_{}", arch));
  Parts parts{compile(read_spec(spec_json), target)};
  parts.ptx = ptx::print(parts.kernel.program, target);
  parts_ = std::make_shared<const Parts>(std::move(parts));
}

const std::string& GeneratedKernel::ptx() const { return parts_->ptx; }

const Manifest& GeneratedKernel::manifest() const { return parts_->kernel.manifest; }

void GeneratedKernel::emulate(const std::vector<std::span<std::byte>>& buffers, const SizeValues& sizes) const {
  const Signature& signature = manifest().signature;
  check_sizes(signature, sizes);
  std::vector<uint64_t> pointers;
  EmulatorOptions options{.inspect = false};
  for (const std::span<std::byte> buffer : buffers) {
    pointers.push_back(DevicePointer(buffer.data()).address);
    options.misalignments.push_back(static_cast<int>(pointers.back() % 256));
  }
  check_pointers(signature, sizes, pointers);
  run_on_emulator(parts_->kernel, sizes, buffers, options);
}

}  // namespace ptxdma
