#include "fuzz/targets.hpp"
#include "ptxdma/arguments.hpp"

namespace ptxdma::fuzz {
namespace {

/// All that the runtime does with a manifest at a launch. The pointers are close, so that their views interleave.
void check_launch(const Manifest& manifest, int64_t SizeParam::* value) {
  const Signature& signature = manifest.signature;
  SizeValues sizes;
  for (const SizeParam& size : signature.sizes) sizes[size.name] = size.*value;
  check_sizes(signature, sizes);
  require(grid_blocks(manifest, sizes) > 0, "a grid has a block");
  for (uint32_t site = 0; site < signature.index_sites.size(); ++site) describe({.site = site}, signature, sizes);
  std::vector<uint64_t> pointers;
  for (const BufferParam& buffer : signature.buffers) {
    require(bytes_needed(signature, buffer.name, sizes) >= 0, "a buffer's length is not negative");
    pointers.push_back(4096 * (pointers.size() + 1));
  }
  check_pointers(signature, sizes, pointers);
}

}  // namespace

bool manifest(std::string_view text) {
  Manifest read;
  if (!accepts([&] { read = read_manifest(text); })) return false;
  const std::string written = write_manifest(read);
  require(write_manifest(read_manifest(written)) == written, "a manifest reads back");
  for (const auto value : {&SizeParam::typical, &SizeParam::min, &SizeParam::max}) {
    accepts([&] { check_launch(read, value); });
  }
  return true;
}

}  // namespace ptxdma::fuzz
