#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <string>
#include <string_view>

#include "spec/reader.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace ptxdma::testing {

/// `transfers` is the inside of the list, and `sizes` the inside of the object.
inline std::string spec_text(std::string_view transfers, std::string_view sizes = "") {
  return fmt::format(R"({{"name": "k", "sizes": {{{}}}, "transfers": [{}]}})", sizes, transfers);
}

inline Spec spec_of(std::string_view transfers, std::string_view sizes = "") {
  return read_spec(spec_text(transfers, sizes));
}

}  // namespace ptxdma::testing
