#pragma once

#include <string_view>

#include "driver.hpp"
#include "ptxdma/manifest.hpp"

namespace ptxdma {

/// The module is sound, but asks more than this GPU or its driver has. One for an older target may serve.
class WrongTarget : public RunError {
  using RunError::RunError;
};

/// Has the driver compile the PTX into the current context. Throws RunError that says what to do if it will not.
Owned<CUmod_st> jit(std::string_view ptx, const Manifest& manifest, int device);

}  // namespace ptxdma
