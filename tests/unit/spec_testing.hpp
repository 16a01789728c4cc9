#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "ptxdma/errors.hpp"
#include "spec/reader.hpp"

namespace ptxdma::testing {

inline const std::filesystem::path kProjectRoot = PTXDMA_SOURCE_DIR;

/// `transfers` is the inside of the list, and `sizes` the inside of the object.
inline std::string spec_text(std::string_view transfers, std::string_view sizes = "") {
  return fmt::format(R"({{"name": "k", "sizes": {{{}}}, "transfers": [{}]}})", sizes, transfers);
}

inline Spec spec_of(std::string_view transfers, std::string_view sizes = "") {
  return read_spec(spec_text(transfers, sizes));
}

/// The message of the InputError that `work` throws, or "accepted".
template <typename Work>
std::string verdict(Work work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

inline void check_mentions(const std::string& message, std::string_view part) {
  INFO("message: " << message);
  INFO("wanted:  " << std::string(part));
  CHECK(message.find(part) != std::string::npos);
}

}  // namespace ptxdma::testing
