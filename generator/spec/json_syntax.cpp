#include "spec/json_syntax.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "ptxdma/errors.hpp"
#include "spec/wording.hpp"

namespace ptxdma {
namespace {

using nlohmann::json;

constexpr size_t kDeepestNesting = 16;

constexpr std::string_view kClosingCurlyQuote = "\u201d";
constexpr std::string_view kUseStraightQuotes = R"(replace curly or single quotes with straight double ones, ")";
/// What word processors, web pages and other languages leave between JSON's tokens, and what to do about it.
constexpr std::pair<std::string_view, std::string_view> kStrays[] = {
    {"\u201c", kUseStraightQuotes},
    {kClosingCurlyQuote, kUseStraightQuotes},
    {"\u2018", kUseStraightQuotes},
    {"'", kUseStraightQuotes},
    {"\u00a0", "replace the no-break space with a plain one"},
    {"#", "start a comment with //"},
    {"`", "remove the Markdown fence"},
};

class SyntaxCheck final : public json::json_sax_t {
 public:
  explicit SyntaxCheck(std::string_view text) : text_(text) {}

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
    if (!levels_.back().keys.insert(key).second) fail("duplicate key; keep only one");
    return true;
  }

  bool parse_error(size_t bytes_read, const std::string& token, const json::exception& error) override {
    std::string_view reason = error.what();
    reason.remove_prefix(reason.find(' ') + 1);  // the library's own error code
    fail(fmt::format("{}; {}", excerpt(reason, 240), remedy(reason, token, bytes_read)));
  }

 private:
  struct Level {
    bool is_list = false;
    size_t items = 0;
    std::optional<std::string> key;
    std::set<std::string> keys;
  };

  [[noreturn]] void fail(std::string_view message) const { throw InputError(at_path(path(), message)); }

  /// The last byte read is the one that does not fit.
  std::string_view remedy(std::string_view reason, std::string_view token, size_t bytes_read) const {
    if (bytes_read > text_.size()) {
      return levels_.empty() ? "the text holds no spec" : "the text ends early: close each quote and bracket";
    }
    for (const auto& [start, advice] : kStrays) {
      if (text_.substr(bytes_read - 1).starts_with(start)) return advice;
    }
    const auto says = [&](std::string_view words) { return reason.contains(words); };
    if (!levels_.empty() && levels_.back().items > 0 && !levels_.back().key) {
      if (says(levels_.back().is_list ? "unexpected ']'" : "unexpected '}'")) return "remove the trailing comma";
      if (says("unexpected") && (says("; expected ']'") || says("; expected '}'"))) {
        return "add the comma or the closing bracket that is missing before this";
      }
    }
    // A curly quote in place of a closing one lets the string run on.
    if (token.contains(kClosingCurlyQuote)) return kUseStraightQuotes;
    return "a spec is JSON in UTF-8";
  }

  bool open(bool is_list) {
    if (levels_.size() == kDeepestNesting) {
      fail(fmt::format("nesting is limited to {} levels; remove the extra brackets", kDeepestNesting));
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

  std::string_view text_;
  std::vector<Level> levels_;
};

}  // namespace

void check_json_syntax(std::string_view text) {
  // The library takes a NUL for the end of the text, and would drop what follows.
  if (const size_t nul = text.find('\0'); nul != std::string_view::npos) {
    throw InputError(fmt::format("byte {} is NUL, as in UTF-16 or a binary file; save the spec as JSON in UTF-8", nul));
  }
  SyntaxCheck check(text);
  json::sax_parse(text, &check, json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
}

}  // namespace ptxdma
