#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ptxdma {

/// The user's text made fit for a message: printable ASCII, cut short after `longest` characters.
std::string excerpt(std::string_view text, size_t longest = 80);

/// The remedy for a word that is not among `known`: the nearest, if one is near, and the list.
std::string suggest(std::string_view word, std::span<const std::string_view> known);

}  // namespace ptxdma
