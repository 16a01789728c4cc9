#pragma once

#include <array>

#include "emulator/registers.hpp"
#include "ptx/program.hpp"

namespace ptxdma::emulator {

struct Operands {
  Slot result = 0;
  std::array<Slot, 3> args{};
};

/// Computes one instruction for a warp, and assigns the result in `lanes`.
using Arithmetic = void (*)(RegisterFile& registers, const Operands& operands, LaneMask lanes);

Arithmetic arithmetic_for(ptx::Op op, ptx::Type result);
Arithmetic arithmetic_for(ptx::Relation relation, ptx::Type compared);

}  // namespace ptxdma::emulator
