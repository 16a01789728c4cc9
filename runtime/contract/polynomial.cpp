#include "ptxdma/polynomial.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "ptxdma/detail/expansion_budget.hpp"
#include "ptxdma/errors.hpp"

namespace ptxdma {
namespace {

int64_t checked_sum(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_add_overflow(a, b, &result)) throw InputError(fmt::format("{} + {} overflows 64 bits", a, b));
  return result;
}

int64_t checked_product(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) throw InputError(fmt::format("{} * {} overflows 64 bits", a, b));
  return result;
}

void accumulate(std::map<Polynomial::Monomial, int64_t>& terms, const Polynomial::Monomial& monomial, int64_t factor) {
  ExpansionBudget::charge(monomial);
  int64_t& sum = terms[monomial];
  sum = checked_sum(sum, factor);
  if (sum == 0) terms.erase(monomial);
}

}  // namespace

Polynomial::Polynomial(int64_t constant) {
  if (constant != 0) terms_[{}] = constant;
}

Polynomial::Polynomial(const Polynomial& other) : terms_(other.terms_) {
  for (const auto& term : terms_) ExpansionBudget::charge(term.first);
}

Polynomial Polynomial::size(std::string name) {
  Polynomial result;
  result.terms_[{std::move(name)}] = 1;
  return result;
}

std::optional<int64_t> Polynomial::constant() const {
  if (terms_.empty()) return 0;
  if (terms_.size() == 1 && terms_.begin()->first.empty()) return terms_.begin()->second;
  return std::nullopt;
}

int64_t Polynomial::evaluate(const SizeValues& sizes) const {
  int64_t sum = 0;
  for (const auto& [monomial, factor] : terms_) {
    int64_t product = factor;
    for (const std::string& name : monomial) {
      const auto size = sizes.find(name);
      if (size == sizes.end()) throw InputError(fmt::format("size '{}' has no value; give it one", name));
      product = checked_product(product, size->second);
    }
    sum = checked_sum(sum, product);
  }
  return sum;
}

std::string Polynomial::str() const {
  std::string text;
  for (auto term = terms_.rbegin(); term != terms_.rend(); ++term) {
    const auto& [monomial, factor] = *term;
    const uint64_t magnitude = factor < 0 ? -static_cast<uint64_t>(factor) : factor;
    if (!text.empty()) text += factor < 0 ? " - " : " + ";
    if (text.empty() && factor < 0) text += "-";
    Monomial factors = monomial;
    if (magnitude != 1 || monomial.empty()) factors.insert(factors.begin(), std::to_string(magnitude));
    text += fmt::format("{}", fmt::join(factors, " * "));
  }
  return text.empty() ? "0" : text;
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [monomial, factor] : b.terms_) accumulate(a.terms_, monomial, factor);
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial result;
  for (const auto& [left, left_factor] : a.terms_) {
    for (const auto& [right, right_factor] : b.terms_) {
      Polynomial::Monomial monomial;
      std::ranges::merge(left, right, std::back_inserter(monomial));
      accumulate(result.terms_, monomial, checked_product(left_factor, right_factor));
    }
  }
  return result;
}

}  // namespace ptxdma
