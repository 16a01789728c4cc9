#pragma once

#include "spec/field.hpp"
#include "spec/spec.hpp"

namespace ptxdma {

Schedule read_schedule(const Field& field);

}  // namespace ptxdma
