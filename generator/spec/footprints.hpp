#pragma once

#include <string>
#include <vector>

#include "spec/spec.hpp"

namespace ptxdma {

/// Every box that a transfer reads or writes: source, its index, destination, its index. `path` is the transfer's.
/// A feed's side in shared memory has none.
std::vector<Footprint> footprints_of(const Transfer& transfer, const std::string& path);

}  // namespace ptxdma
