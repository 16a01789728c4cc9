#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "lower/emitter.hpp"
#include "lower/value.hpp"

namespace ptxdma::lower {

/// Integer arithmetic on Values. It tracks each register's range and alignment, folds whatever those
/// decide, and uses 32 bits wherever they suffice.
class Builder : public Emitter {
 public:
  using Emitter::Emitter;
  using Emitter::named;

  /// A register as a Value: within `range`, and a multiple of `multiple`, a power of two.
  Value value(ptx::Reg reg, Range range, int multiple = 1);
  Value special(ptx::Special special, Range range, std::string_view name);
  /// The same number, with what the caller knows about it. Where that is false the result is arbitrary.
  Value assume(const Value& value, Range range, int multiple = 1);
  /// Computes a value now, so that later code starts from one named register.
  Value named(const Value& value, std::string_view name);

  Range range(const Value& value) const;
  /// The largest power of two, up to `cap`, known to divide the value.
  int alignment(const Value& value, int cap) const;

  ptx::Operand operand(const Value& value, ptx::Type type);
  ptx::Reg reg(const Value& value, ptx::Type type);
  ptx::Address address(ptx::Space space, const Value& value);

  Value multiply(const Value& a, const Value& b);
  /// Rounds down. With a divisor that is not constant, the dividend must not be negative.
  Value divide(const Value& value, const Value& divisor);
  Value remainder(const Value& value, const Value& divisor);
  Value min(const Value& a, const Value& b);
  Value max(const Value& a, const Value& b);
  Value clamp(const Value& value, const Value& low, const Value& high) { return min(max(value, low), high); }
  Value select(const Condition& condition, const Value& yes, const Value& no);

  Condition less(const Value& a, const Value& b);
  Condition at_most(const Value& a, const Value& b) { return less(a, b + 1); }
  Condition equal(const Value& a, const Value& b);
  Condition within(const Value& value, const Value& begin, const Value& end);

  /// Runs `body` for first, first + step and so on below `end`. All three lie in [0, 2^31).
  void loop(const Value& first, const Value& end, const Value& step, std::string_view name,
            const std::function<void(const Value&)>& body);

 private:
  struct Knowledge {
    Range range;
    int multiple = 1;
    /// Differs for an alias.
    ptx::Reg holder;
  };

  Value aliased(ptx::Reg holder, Range range, int multiple);
  ptx::Reg converted(ptx::Reg reg, ptx::Type type);
  ptx::Operand wide_sum(const Value& value);
  ptx::Operand accumulate(const ptx::Operand& sum, const Value::Term& term, ptx::Type type);
  Value divide_by_constant(const Value& value, int64_t divisor);
  ptx::Reg quotient(const Value& dividend, int64_t divisor);
  Value remainder_by_power_of_two(const Value& value, int modulus);
  Value choice(ptx::Op op, const Value& a, const Value& b, Range result, const ptx::Operand& extra = 0);

  std::vector<Knowledge> knowledge_;
};

}  // namespace ptxdma::lower
