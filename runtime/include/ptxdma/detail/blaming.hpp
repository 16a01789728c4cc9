#pragma once

#include <string>
#include <string_view>

#include "ptxdma/errors.hpp"

namespace ptxdma {

/// Calls `action`, and puts `origin`, a file's name or a JSON path, before the message of any InputError.
auto blaming(std::string_view origin, const auto& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(std::string(origin) + ": " + error.what());
  }
}

}  // namespace ptxdma
