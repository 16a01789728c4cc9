#pragma once

#include <string>
#include <string_view>

#include "spec/field.hpp"

namespace ptxdma {

/// Names are the only text of the user's that reaches generated code and file names.
void check_identifier(std::string_view name, const Field& where);
/// An identifier that ptxas also takes for an entry point.
std::string read_kernel_name(const Field& field);

}  // namespace ptxdma
