#include "spec/field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "spec/json_syntax.hpp"
#include "spec/wording.hpp"

namespace ptxdma {
namespace {

using nlohmann::json;

/// From here on, several integers read as the same double.
constexpr double kInexactFloat = 0x1p53;

}  // namespace

Field::Field(std::shared_ptr<const json> value, std::string path) : value_(std::move(value)), path_(std::move(path)) {}

Field Field::parse(std::string_view text) {
  check_json_syntax(text);
  return {std::make_shared<const json>(json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true)),
          ""};
}

Field Field::child(const json& value, std::string path) const { return {{value_, &value}, std::move(path)}; }

bool Field::is_string() const { return value_->is_string(); }
bool Field::is_boolean() const { return value_->is_boolean(); }
bool Field::is_number() const { return value_->is_number(); }
bool Field::is_list() const { return value_->is_array(); }
bool Field::is_object() const { return value_->is_object(); }

void Field::expect_object() const {
  if (!is_object()) refuse(R"(is not an object; write {"key": value, ...})");
}

std::vector<std::string> Field::keys() const {
  expect_object();
  std::vector<std::string> keys;
  for (const auto& member : value_->items()) keys.push_back(member.key());
  return keys;
}

void Field::allow_keys(const Words& allowed) const {
  for (const std::string& key : keys()) {
    if (!std::ranges::contains(allowed, key)) find(key)->fail("unknown key; " + suggest(key, allowed));
  }
}

std::optional<Field> Field::find(std::string_view key) const {
  expect_object();
  const auto member = value_->find(std::string(key));
  if (member == value_->end()) return std::nullopt;
  return child(*member, member_path(path_, key));
}

Field Field::get(std::string_view key, std::string_view example) const {
  std::optional<Field> member = find(key);
  if (!member) fail(fmt::format(R"("{0}" is missing; add it, as in "{0}": {1})", key, example));
  return std::move(*member);
}

std::vector<Field> Field::items() const {
  if (!is_list()) refuse("is not a list; write [first, second, ...]");
  std::vector<Field> items;
  for (const json& item : *value_) items.push_back(child(item, item_path(path_, items.size())));
  return items;
}

std::vector<Field> Field::one_per_axis(size_t rank) const {
  if (!is_list() || value_->size() != rank) {
    refuse(fmt::format("is not a list of length {}; give one entry per axis of the shape", rank));
  }
  return items();
}

const std::string& Field::string() const {
  if (!is_string()) refuse("is not a string; write text in double quotes");
  return value_->get_ref<const std::string&>();
}

bool Field::boolean() const {
  if (!is_boolean()) refuse("is not a boolean; write true or false, without quotes");
  return value_->get<bool>();
}

long double Field::number() const {
  if (!is_number()) refuse("is not a number; write digits, without quotes");
  return value_->get<long double>();
}

__int128 Field::whole_number() const {
  if (value_->is_number_unsigned()) return value_->get<uint64_t>();
  if (value_->is_number_integer()) return value_->get<int64_t>();
  const long double value = number();
  if (value != std::trunc(value)) refuse("is not a whole number; write an integer");
  if (std::abs(value) >= kInexactFloat)
    refuse("overflows what can be read exactly; write a smaller integer, in digits");
  return static_cast<int64_t>(value);
}

int64_t Field::integer(int64_t min, int64_t max) const {
  const __int128 value = whole_number();
  if (value < min || value > max) refuse(fmt::format("is out of range; use an integer from {} to {}", min, max));
  return static_cast<int64_t>(value);
}

size_t Field::choice(const Words& names) const {
  const std::string_view word = is_string() ? std::string_view(string()) : "";
  const auto name = std::ranges::find(names, word);
  if (name == names.end()) refuse("is not a known value; " + suggest(word, names));
  return name - names.begin();
}

void Field::refuse(std::string_view complaint) const {
  fail(fmt::format("{} {}", excerpt(value_->dump(-1, ' ', /*ensure_ascii=*/true)), complaint));
}

void Field::fail(std::string_view message) const { throw FieldError(at_path(path_, message)); }

}  // namespace ptxdma
