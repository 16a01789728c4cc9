#include "spec/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <vector>

namespace ptxdma {
namespace {

constexpr size_t kLongestWordCompared = 64;

/// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string excerpt(std::string_view text, size_t longest) {
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return text.size() > longest ? shown + "..." : shown;
}

std::string suggest(std::string_view word, std::span<const std::string_view> known) {
  word = word.substr(0, kLongestWordCompared);
  std::string_view nearest;
  size_t least = word.size() * 3 / 5 + 1;
  for (const std::string_view candidate : known) {
    if (const size_t distance = edit_distance(word, candidate); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  const std::string list = fmt::format("{}", fmt::join(known, ", "));
  return nearest.empty() ? "use one of " + list : fmt::format("did you mean \"{}\"? The choices are {}", nearest, list);
}

std::string member_path(const std::string& parent, std::string_view key) {
  return parent + (parent.empty() ? "" : ".") + excerpt(key);
}

std::string item_path(const std::string& parent, size_t place) { return fmt::format("{}[{}]", parent, place); }

std::string at_path(const std::string& path, std::string_view message) {
  return fmt::format("{}: {}", path.empty() ? "top level" : path, message);
}

}  // namespace ptxdma
