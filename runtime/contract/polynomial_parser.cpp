#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "ptxdma/detail/expansion_budget.hpp"
#include "ptxdma/errors.hpp"
#include "ptxdma/polynomial.hpp"

namespace ptxdma {
namespace {

constexpr size_t kLongestText = 16384;
constexpr int kDeepestNesting = 32;
constexpr size_t kMostTerms = 128;
constexpr size_t kHighestDegree = 64;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

void check_length(size_t length) {
  if (length > kLongestText) {
    throw InputError(fmt::format("the expression is longer than {} characters; simplify it", kLongestText));
  }
}

/// Applied after every operation, since a short product of sums can expand without bound.
void check_expansion(const Polynomial& value) {
  if (value.terms().size() > kMostTerms) {
    throw InputError(fmt::format("the expression expands to more than {} terms; use fewer sizes in it", kMostTerms));
  }
  if (std::ranges::any_of(value.terms(), [](const auto& term) { return term.first.size() > kHighestDegree; })) {
    throw InputError(fmt::format("the expression multiplies more than {} sizes; simplify it", kHighestDegree));
  }
  // Its text would be a minus sign before 2^63.
  if (std::ranges::any_of(value.terms(), [](const auto& term) { return term.second == INT64_MIN; })) {
    throw InputError("a factor of -2^63 overflows 64 bits; use a smaller one");
  }
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Polynomial whole() {
    Polynomial value = sum(0);
    if (at_ != text_.size()) expected("+, - or *");
    return value;
  }

 private:
  Polynomial sum(int depth) {
    Polynomial value = product(depth);
    while (true) {
      if (accept('+')) {
        value = std::move(value) + product(depth);
      } else if (accept('-')) {
        value = std::move(value) + -product(depth);
      } else {
        return value;
      }
      check_expansion(value);
    }
  }

  Polynomial product(int depth) {
    Polynomial value = factor(depth);
    while (accept('*')) {
      value = value * factor(depth);
      check_expansion(value);
    }
    return value;
  }

  Polynomial factor(int depth) {
    if (depth > kDeepestNesting) {
      throw InputError(fmt::format("the expression nests deeper than {} levels; simplify it", kDeepestNesting));
    }
    if (accept('-')) return -factor(depth + 1);
    if (accept('+')) return factor(depth + 1);
    if (accept('(')) {
      Polynomial value = sum(depth + 1);
      if (!accept(')')) expected("a closing parenthesis");
      return value;
    }
    if (is_digit(peek())) return integer();
    if (!is_letter(peek())) expected("an integer or a size");
    const size_t first = at_;
    while (is_letter(peek()) || is_digit(peek())) ++at_;
    return Polynomial::size(std::string(text_.substr(first, at_ - first)));
  }

  int64_t integer() {
    int64_t value = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error != std::errc{}) {
      throw InputError(fmt::format("the integer at character {} overflows 64 bits; use a smaller one", at_ + 1));
    }
    at_ = end - text_.data();
    return value;
  }

  char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  bool accept(char symbol) {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    if (peek() != symbol) return false;
    ++at_;
    return true;
  }

  [[noreturn]] void expected(std::string_view what) const {
    throw InputError(
        fmt::format("expected {} at character {}; use only integers, sizes, + - * and parentheses", what, at_ + 1));
  }

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

Polynomial Polynomial::parse(std::string_view text) {
  check_length(text.size());
  const ExpansionBudget budget;
  return Parser(text).whole();
}

void Polynomial::check_limits() const {
  check_expansion(*this);
  check_length(str().size());
}

}  // namespace ptxdma
