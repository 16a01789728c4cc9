#pragma once

#include "spec/spec.hpp"

namespace ptxdma {

/// Bytes read, bytes written and indices, each counted once. Every speed is these over a time.
int64_t useful_bytes(const Spec& spec, const SizeValues& sizes);

}  // namespace ptxdma
