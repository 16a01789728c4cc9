#include "spec/names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spec/wording.hpp"

namespace ptxdma {
namespace {

constexpr size_t kLongestName = 128;
constexpr std::string_view kNameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
constexpr std::string_view kReservedPrefixes[] = {"ptxdma_", "__"};

}  // namespace

void check_identifier(std::string_view name, const Field& where) {
  if (name.empty() || name.find_first_not_of(kNameCharacters) != std::string_view::npos ||
      (name.front() >= '0' && name.front() <= '9')) {
    where.fail(fmt::format(
        "\"{}\" is not a C identifier; use ASCII letters, digits and underscores, and do not start with a digit",
        excerpt(name)));
  }
  if (name.size() > kLongestName) {
    where.fail(fmt::format("\"{}\" is longer than {} characters; shorten it", excerpt(name), kLongestName));
  }
}

std::string read_kernel_name(const Field& field) {
  const std::string& name = field.string();
  check_identifier(name, field);
  if (std::ranges::contains(kReservedNames, name)) field.refuse("is reserved in PTX; choose another name");
  for (const std::string_view prefix : kReservedPrefixes) {
    if (name.starts_with(prefix)) field.refuse(fmt::format("has the reserved prefix {}; choose another name", prefix));
  }
  return name;
}

}  // namespace ptxdma
