#pragma once

#include <doctest/doctest.h>

#include "emulator/emulator.hpp"
#include "support/messages.hpp"

namespace ptxdma::testing {

inline void check_clean(const Emulation& run) { CHECK_MESSAGE(!run.fault, run.fault.value_or(Fault{}).message); }

inline void check_fault(const Emulation& run, FaultKind kind, std::initializer_list<std::string> phrases) {
  REQUIRE(run.fault);
  CHECK_MESSAGE(run.fault->kind == kind, run.fault->message);
  for (const std::string& phrase : phrases) CHECK_MENTIONS(run.fault->message, phrase);
}

}  // namespace ptxdma::testing
