#pragma once

#include <doctest/doctest.h>

#include <string>

namespace ptxdma::testing {

/// The message of the Error that `action` throws.
template <class Error>
std::string message_of(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace ptxdma::testing

/// doctest::Contains would serve, but for the releases that lack it.
#define CHECK_MENTIONS(text, part)                                                                          \
  do {                                                                                                      \
    const std::string& whole_text = (text);                                                                 \
    const std::string& wanted_part = (part);                                                                \
    CHECK_MESSAGE(whole_text.find(wanted_part) != std::string::npos, whole_text, "\nlacks: ", wanted_part); \
  } while (false)
