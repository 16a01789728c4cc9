#pragma once

#include <filesystem>
#include <string_view>
#include <variant>

#include "spec/feed_spec.hpp"

namespace ptxdma {

/// Throws InputError, naming `origin`, the JSON path, the value, the rule and the remedy.
Spec read_spec(std::string_view json, std::string_view origin = "spec");
Spec read_spec_file(const std::filesystem::path& file);

/// The same, for callers that take feeds as well as moves.
using AnySpec = std::variant<Spec, FeedSpec>;
AnySpec read_any_spec(std::string_view json, std::string_view origin = "spec");
AnySpec read_any_spec_file(const std::filesystem::path& file);

}  // namespace ptxdma
