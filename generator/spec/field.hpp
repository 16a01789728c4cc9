#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptxdma/errors.hpp"

namespace ptxdma {

/// An error that already names its JSON path.
class FieldError : public InputError {
 public:
  using InputError::InputError;
};

using Words = std::vector<std::string_view>;

/// A JSON value that knows its path. Every accessor is strict, and refuses with the path, the value and a remedy.
class Field {
 public:
  /// Allows comments and a byte-order mark; refuses duplicate keys and deep nesting.
  static Field parse(std::string_view text);

  const std::string& path() const { return path_; }
  bool is_string() const;
  bool is_boolean() const;
  bool is_number() const;
  bool is_list() const;
  bool is_object() const;

  /// Sorted.
  std::vector<std::string> keys() const;
  void allow_keys(const Words& allowed) const;
  std::optional<Field> find(std::string_view key) const;
  /// `example` is the JSON that the message offers when the key is missing.
  Field get(std::string_view key, std::string_view example) const;

  std::vector<Field> items() const;
  std::vector<Field> one_per_axis(size_t rank) const;

  const std::string& string() const;
  bool boolean() const;
  /// Exact for every 64-bit integer, signed or not.
  long double number() const;
  /// Takes 10.0 for 10, but not a float too large to be sure of its digits.
  __int128 whole_number() const;
  int64_t integer(int64_t min, int64_t max) const;
  /// The string's place among `names`.
  size_t choice(const Words& names) const;

  /// Throws "path: value complaint".
  [[noreturn]] void refuse(std::string_view complaint) const;
  /// Throws "path: message".
  [[noreturn]] void fail(std::string_view message) const;

  /// Runs `work`, and lays at this field's door any error that has no path yet, such as an overflow.
  template <typename Work>
  auto blame(Work work) const {
    try {
      return work();
    } catch (const FieldError&) {
      throw;
    } catch (const InputError& error) {
      refuse(std::string("cannot be used: ") + error.what());
    }
  }

 private:
  Field(std::shared_ptr<const nlohmann::json> value, std::string path);
  Field child(const nlohmann::json& value, std::string path) const;
  void expect_object() const;

  /// Shares ownership of the whole document.
  std::shared_ptr<const nlohmann::json> value_;
  std::string path_;
};

}  // namespace ptxdma
