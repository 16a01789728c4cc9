#pragma once

#include <string>
#include <string_view>

#include "spec/field.hpp"

namespace ptxdma {

/// ptxas reads these as keywords, or has a symbol of its own by the name.
inline constexpr std::string_view kReservedNames[] = {"_", "WARP_SZ", "A7", "function_name", "inlined_at"};

/// Names are the only text of the user's that reaches generated code and file names.
void check_identifier(std::string_view name, const Field& where);
/// An identifier that ptxas also takes for an entry point.
std::string read_kernel_name(const Field& field);

}  // namespace ptxdma
