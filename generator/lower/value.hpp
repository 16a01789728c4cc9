#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ptx/program.hpp"

namespace ptxdma::lower {

/// Inclusive bounds. They saturate at kUnbounded, which no real value reaches.
struct Range {
  static constexpr int64_t kUnbounded = int64_t{1} << 61;
  int64_t low = -kUnbounded;
  int64_t high = kUnbounded;

  bool fits_32_bits() const { return low >= INT32_MIN && high <= INT32_MAX; }
  ptx::Type type() const { return fits_32_bits() ? ptx::Type::b32 : ptx::Type::b64; }
  friend Range operator+(Range a, Range b);
  friend Range operator*(Range a, Range b);
};

/// An integer of the kernel: a constant plus multiples of registers.
///
/// Sums and constant multiples emit nothing. So `row * 272 + lane * 4 + 128` stays a formula until it is
/// used, and when the next step asks for `row * 272 + lane * 4 + 256` both share one register and differ by
/// an immediate. That is all the hoisting there is: the passes compute each address from scratch.
class Value {
 public:
  struct Term {
    ptx::Reg reg;
    int64_t factor = 0;
    auto operator<=>(const Term&) const = default;
  };

  Value(int64_t constant = 0) : constant_(constant) {}  // NOLINT(google-explicit-constructor)
  /// Terms are sorted by register, with no zero factor.
  explicit Value(std::vector<Term> terms, int64_t constant = 0) : terms_(std::move(terms)), constant_(constant) {}

  const std::vector<Term>& terms() const { return terms_; }
  int64_t constant() const { return constant_; }
  bool is_constant() const { return terms_.empty(); }
  Value variable_part() const { return Value(terms_); }

  friend Value operator+(const Value& a, const Value& b) { return a.plus(b, 1); }
  friend Value operator-(const Value& a, const Value& b) { return a.plus(b, -1); }
  friend Value operator-(const Value& a) { return a * -1; }
  friend Value operator*(const Value& a, int64_t factor) { return Value().plus(a, factor); }
  Value& operator+=(const Value& other) { return *this = *this + other; }
  auto operator<=>(const Value&) const = default;

 private:
  Value plus(const Value& other, int64_t factor) const;

  std::vector<Term> terms_;
  int64_t constant_ = 0;
};

/// A condition of the kernel: known now, or held in a predicate register.
struct Condition {
  std::optional<ptx::Reg> reg;
  /// Without a register, the value; with one, the register's value when the condition holds.
  bool sense = true;

  Condition(bool known = true) : sense(known) {}  // NOLINT(google-explicit-constructor)
  Condition(ptx::Reg predicate, bool when) : reg(predicate), sense(when) {}
  bool always() const { return !reg && sense; }
  bool never() const { return !reg && !sense; }
  Condition operator!() const { return reg ? Condition(*reg, !sense) : Condition(!sense); }
  bool operator==(const Condition&) const = default;
};

}  // namespace ptxdma::lower
