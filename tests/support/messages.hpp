#pragma once

#include <doctest/doctest.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "ptxdma/errors.hpp"

namespace ptxdma::testing {

inline const std::string kNothingThrown = "(nothing was thrown)";

/// The message of the Error that `action` throws, or kNothingThrown.
template <class Error>
std::string message_of(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return kNothingThrown;
}

std::string refusal_of(const auto& action) { return message_of<InputError>(action); }

/// The first of the parts that the text lacks, or nothing.
inline std::string first_missing(std::string_view text, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (!text.contains(part)) return std::string(part);
  }
  return "";
}

}  // namespace ptxdma::testing

/// Checks that a text has each of the parts. doctest::Contains would serve, but for the releases that lack it.
#define CHECK_MENTIONS(text, ...)                                                                 \
  do {                                                                                            \
    const std::string& whole_text = (text);                                                       \
    const std::string missing_part = ::ptxdma::testing::first_missing(whole_text, {__VA_ARGS__}); \
    CHECK_MESSAGE(missing_part.empty(), whole_text, "\nlacks: ", missing_part);                   \
  } while (false)
