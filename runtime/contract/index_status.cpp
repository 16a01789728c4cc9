#include <fmt/format.h>

#include "ptxdma/errors.hpp"
#include "ptxdma/manifest.hpp"

namespace ptxdma {

std::string describe(const IndexStatus& status, const Signature& signature, const SizeValues& sizes) {
  if (status.site >= signature.index_sites.size()) {
    throw InputError(
        fmt::format("the kernel reported index table {}, but its manifest lists {}; generate the two together",
                    status.site, signature.index_sites.size()));
  }
  const IndexSite& site = signature.index_sites[status.site];
  const int64_t value = site.is_signed ? status.value : static_cast<uint32_t>(status.value);
  return fmt::format(
      "{}: index {} at position {} of '{}' is out of range for {} rows{}; correct it, or set \"out_of_range\"",
      site.path, value, status.position, site.buffer, site.extent.evaluate(sizes),
      site.block == 1 ? "" : fmt::format(" in pages of {}", site.block));
}

}  // namespace ptxdma
