#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "ptxdma/errors.hpp"

/// Each target gives a reader any text, and follows up what it accepts. It returns whether the text was accepted, and
/// throws only for a fault in ptxdma.
namespace ptxdma::fuzz {

bool expression(std::string_view text);
bool manifest(std::string_view text);
bool spec(std::string_view text);

/// False if `action` refuses its input.
bool accepts(const auto& action) {
  try {
    action();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

inline void require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("broken promise: " + promise);
}

}  // namespace ptxdma::fuzz
