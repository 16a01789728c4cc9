#include "spec/field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "spec/wording.hpp"

namespace ptxdma {
namespace {

using nlohmann::json;

constexpr size_t kDeepestNesting = 16;
/// From here on, several integers read as the same double.
constexpr double kInexactFloat = 0x1p53;

std::string member_path(const std::string& parent, std::string_view key) {
  return parent + (parent.empty() ? "" : ".") + excerpt(key);
}

std::string item_path(const std::string& parent, size_t place) { return fmt::format("{}[{}]", parent, place); }

[[noreturn]] void fail_at(const std::string& path, std::string_view message) {
  throw FieldError(fmt::format("{}: {}", path.empty() ? "top level" : path, message));
}

/// A first pass over the text, for what the library's parser lets through or reports without a path.
class SyntaxCheck final : public json::json_sax_t {
 public:
  bool null() override { return end_value(); }
  bool boolean(bool) override { return end_value(); }
  bool number_integer(number_integer_t) override { return end_value(); }
  bool number_unsigned(number_unsigned_t) override { return end_value(); }
  bool number_float(number_float_t, const string_t&) override { return end_value(); }
  bool string(string_t&) override { return end_value(); }
  bool binary(binary_t&) override { return end_value(); }
  bool start_object(size_t) override { return open(false); }
  bool start_array(size_t) override { return open(true); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& key) override {
    levels_.back().key = key;
    if (!levels_.back().keys.insert(key).second) fail_at(path(), "duplicate key; keep only one");
    return true;
  }

  bool parse_error(size_t, const std::string&, const json::exception& error) override {
    std::string_view reason = error.what();
    reason.remove_prefix(reason.find(' ') + 1);  // the library's own error code
    fail_at(path(), fmt::format("{}; a spec is JSON in UTF-8, with no trailing commas", excerpt(reason, 240)));
  }

 private:
  struct Level {
    bool is_list = false;
    size_t items = 0;
    std::optional<std::string> key;
    std::set<std::string> keys;
  };

  bool open(bool is_list) {
    if (levels_.size() == kDeepestNesting) {
      fail_at(path(), fmt::format("nesting is limited to {} levels; remove the extra brackets", kDeepestNesting));
    }
    levels_.push_back({is_list});
    return true;
  }

  bool close() {
    levels_.pop_back();
    return end_value();
  }

  bool end_value() {
    if (levels_.empty()) return true;
    ++levels_.back().items;
    levels_.back().key.reset();
    return true;
  }

  std::string path() const {
    std::string path;
    for (const Level& level : levels_) {
      if (level.is_list) path = item_path(path, level.items);
      if (level.key) path = member_path(path, *level.key);
    }
    return path;
  }

  std::vector<Level> levels_;
};

}  // namespace

Field::Field(std::shared_ptr<const json> value, std::string path) : value_(std::move(value)), path_(std::move(path)) {}

Field Field::parse(std::string_view text) {
  // The library takes a NUL for the end of the text, and would drop what follows.
  if (const size_t nul = text.find('\0'); nul != std::string_view::npos) {
    throw InputError(fmt::format("byte {} is NUL; save the spec as JSON in UTF-8", nul));
  }
  SyntaxCheck check;
  json::sax_parse(text, &check, json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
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
    if (std::ranges::find(allowed, key) == allowed.end()) find(key)->fail("unknown key; " + suggest(key, allowed));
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

void Field::fail(std::string_view message) const { fail_at(path_, message); }

}  // namespace ptxdma
