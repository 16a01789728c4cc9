#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptxdma {

using SizeValues = std::map<std::string, int64_t, std::less<>>;

/// An integer expression over the run-time sizes, in a canonical form: equal values compare equal.
/// Arithmetic that overflows 64 bits throws InputError.
class Polynomial {
 public:
  /// Sorted names of the sizes in a product; empty for the constant term.
  using Monomial = std::vector<std::string>;

  Polynomial(int64_t constant = 0);  // NOLINT(google-explicit-constructor): integers are polynomials
  Polynomial(const Polynomial& other);
  Polynomial(Polynomial&&) noexcept = default;
  Polynomial& operator=(const Polynomial& other) { return *this = Polynomial(other); }
  Polynomial& operator=(Polynomial&&) noexcept = default;

  static Polynomial size(std::string name);
  /// Reads integers, names, `+ - *` and parentheses.
  static Polynomial parse(std::string_view text);
  /// Throws InputError for a polynomial so large that `parse` would refuse its text.
  void check_limits() const;

  const std::map<Monomial, int64_t>& terms() const { return terms_; }
  std::optional<int64_t> constant() const;
  int64_t evaluate(const SizeValues& sizes) const;
  /// Text that `parse` reads back.
  std::string str() const;

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a) { return a * -1; }
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + -b; }
  friend bool operator==(const Polynomial&, const Polynomial&) = default;

 private:
  std::map<Monomial, int64_t> terms_;
};

}  // namespace ptxdma
