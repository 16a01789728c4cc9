#pragma once

#include <string_view>

namespace ptxdma {

/// Throws InputError, with the path and the likely cause, unless the text is JSON (with comments, if any) that has no
/// duplicate key and no deep nesting. The library's parser lets those two through, and reports the rest with no path.
void check_json_syntax(std::string_view text);

}  // namespace ptxdma
