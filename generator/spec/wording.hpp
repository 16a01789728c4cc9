#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ptxdma {

/// The user's text made fit for a message: printable ASCII, cut short after `longest` characters.
std::string excerpt(std::string_view text, size_t longest = 80);

/// The remedy for a word that is not among `known`: the nearest, if one is near, and the list.
std::string suggest(std::string_view word, std::span<const std::string_view> known);

/// JSON paths, as in `transfers[0].src`. The top level's is empty.
std::string member_path(const std::string& parent, std::string_view key);
std::string item_path(const std::string& parent, size_t place);
std::string at_path(const std::string& path, std::string_view message);

}  // namespace ptxdma
