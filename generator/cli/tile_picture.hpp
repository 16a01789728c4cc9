#pragma once

#include <string>

#include "plan/plan.hpp"

namespace ptxdma::cli {

/// An SVG document with each box's tile in the source, in shared memory and in the destination, coloured by warp.
std::string draw_tiles(const Spec& spec, const plan::Plan& plan);

}  // namespace ptxdma::cli
