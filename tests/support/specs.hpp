#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "spec/reader.hpp"

namespace ptxdma::testing {

/// The insides of a spec's objects of these names.
struct SpecKeys {
  std::string_view sizes;
  std::string_view schedule;
};

/// Of a spec named `k`. `transfers` is the inside of that list.
inline std::string spec_text(std::string_view transfers, SpecKeys keys = {}) {
  return fmt::format(R"({{"name": "k", "sizes": {{{}}}, "schedule": {{{}}}, "transfers": [{}]}})", keys.sizes,
                     keys.schedule, transfers);
}

inline Spec spec_of(std::string_view transfers, SpecKeys keys = {}) { return read_spec(spec_text(transfers, keys)); }

/// A transfer from the inside of its object.
inline std::string transfer_of(std::string_view keys) { return fmt::format("{{{}}}", keys); }

}  // namespace ptxdma::testing
