#include "lower/builder.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "arithmetic.hpp"
#include "ptxdma/errors.hpp"

namespace ptxdma::lower {
namespace {

using ptx::Op;
using ptx::Operand;
using ptx::Reg;
using ptx::Type;

/// No decision depends on alignment beyond this.
constexpr int kLargestMultiple = 1024;

bool fits_32_bits(int64_t value) { return Range{value, value}.fits_32_bits(); }
bool is_power_of_two(int64_t value) { return std::has_single_bit(static_cast<uint64_t>(value)); }
int64_t log2_of(int64_t value) { return std::countr_zero(static_cast<uint64_t>(value)); }
Type wider(Range a, Range b) { return a.fits_32_bits() ? b.type() : Type::b64; }

int64_t common_factor(const Value& value, int64_t start) {
  for (const Value::Term& term : value.terms()) start = std::gcd(start, term.factor);
  return start;
}

/// The factors must be multiples of the divisor; the constant rounds down.
Value scaled_down(const Value& value, int64_t divisor) {
  std::vector<Value::Term> terms = value.terms();
  for (Value::Term& term : terms) term.factor /= divisor;
  return Value(std::move(terms), floor_div(value.constant(), divisor));
}

}  // namespace

Value Builder::value(Reg reg, Range range, int multiple) {
  if (knowledge_.size() <= reg.id) knowledge_.resize(reg.id + 1);
  if (range.low > -Range::kUnbounded) range.low = round_up(range.low, multiple);
  if (range.high < Range::kUnbounded) range.high = round_down(range.high, multiple);
  if (range.low >= range.high) return range.low;
  knowledge_[reg.id] = {range, multiple, reg};
  return Value({{reg, 1}}, 0);
}

Value Builder::special(ptx::Special special, Range range, std::string_view name) {
  const Reg result = fresh(Type::b32, name);
  emit(ptx::ReadSpecial{result, special});
  return value(result, range);
}

/// What is known of a register may hold on one path only, so it must not replace what others know.
Value Builder::aliased(Reg holder, Range range, int multiple) {
  const Reg other = alias(holder, range.low ^ (int64_t{multiple} << 48), range.high);
  Value result = value(other, range, multiple);
  knowledge_[other.id].holder = holder;
  return result;
}

Value Builder::assume(const Value& value, Range range, int multiple) {
  const Range known = this->range(value);
  const int aligned = alignment(value, kLargestMultiple);
  if (value.is_constant() || (known.low >= range.low && known.high <= range.high && aligned >= multiple)) return value;
  range = {std::max(range.low, known.low), std::min(range.high, known.high)};
  return aliased(reg(value, range.type()), range, std::max(multiple, aligned));
}

Value Builder::named(const Value& value, std::string_view name) {
  if (value.is_constant()) return value;
  const Value variable = value.variable_part();
  const Range bounds = range(variable);
  const Reg holder = reg(variable, bounds.type());
  this->name(holder, name);
  const Value::Term& first = variable.terms().front();
  if (variable.terms().size() == 1 && first.factor == 1 && type_of(first.reg) == bounds.type()) return value;
  return aliased(holder, bounds, alignment(variable, kLargestMultiple)) + value.constant();
}

Range Builder::range(const Value& value) const {
  Range sum{value.constant(), value.constant()};
  for (const auto& [reg, factor] : value.terms()) sum = sum + knowledge_[reg.id].range * Range{factor, factor};
  return sum;
}

int Builder::alignment(const Value& value, int cap) const {
  int grain = grain_of(value.constant(), cap);
  for (const auto& [reg, factor] : value.terms()) {
    grain = std::min(grain, grain_of(factor, cap) * knowledge_[reg.id].multiple);
  }
  return grain;
}

Reg Builder::converted(Reg reg, Type type) {
  if (type_of(reg) == type) return reg;
  return compute(type == Type::b32 ? Op::truncate : Op::sign_extend, type, reg);
}

Operand Builder::accumulate(const Operand& sum, const Value::Term& term, Type type) {
  const bool first = sum == Operand(0);
  const Reg holder = knowledge_[term.reg.id].holder;
  if (type == Type::b64 && type_of(holder) == Type::b32 && fits_32_bits(term.factor)) {
    return compute(first ? Op::mul_wide : Op::mad_wide, type, holder, term.factor, sum);
  }
  const int64_t factor = type == Type::b32 ? static_cast<int32_t>(term.factor) : term.factor;
  const Reg reg = converted(holder, type);
  if (factor == 1) return first ? reg : compute(Op::add, type, sum, reg);
  if (factor == -1) return compute(Op::sub, type, sum, reg);
  return compute(first ? Op::mul : Op::mad, type, reg, factor, sum);
}

/// Adds up in 32 bits as many terms as fit.
Operand Builder::wide_sum(const Value& value) {
  Operand sum = 0;
  Value narrow;
  for (const Value::Term& term : value.terms()) {
    Value more = narrow + Value({term}, 0);
    if (type_of(term.reg) == Type::b32 && range(more).fits_32_bits()) {
      narrow = std::move(more);
    } else {
      sum = accumulate(sum, term, Type::b64);
    }
  }
  if (narrow.terms().size() > 1) narrow = named(narrow, "offset");
  return narrow.is_constant() ? sum : accumulate(sum, narrow.terms().front(), Type::b64);
}

Operand Builder::operand(const Value& value, Type type) {
  const int64_t constant = type == Type::b32 ? static_cast<int32_t>(value.constant()) : value.constant();
  if (value.is_constant()) return constant;
  // Oldest register first, so that sums which differ in their newest terms share the rest.
  Operand sum = 0;
  if (type == Type::b64) {
    sum = wide_sum(value);
  } else {
    for (const Value::Term& term : value.terms()) sum = accumulate(sum, term, type);
  }
  return constant == 0 ? sum : compute(Op::add, type, sum, constant);
}

Reg Builder::reg(const Value& value, Type type) {
  const Operand result = operand(value, type);
  return value.is_constant() ? compute(Op::mov, type, result) : std::get<Reg>(result);
}

ptx::Address Builder::address(ptx::Space space, const Value& value) {
  const int64_t offset = fits_32_bits(value.constant()) ? value.constant() : 0;
  const Reg base = reg(value - offset, space == ptx::Space::shared ? Type::b32 : Type::b64);
  name(base, space == ptx::Space::shared ? "slot" : "address");
  return {space, base, static_cast<int32_t>(offset)};
}

Value Builder::multiply(const Value& a, const Value& b) {
  if (a.is_constant()) return b * a.constant();
  if (b.is_constant()) return a * b.constant();
  const int64_t a_factor = common_factor(a, 0);
  const int64_t b_factor = common_factor(b, 0);
  const Value x = scaled_down(a.variable_part(), a_factor);
  const Value y = scaled_down(b.variable_part(), b_factor);
  const Range bounds = range(x) * range(y);
  const bool widens = !bounds.fits_32_bits() && wider(range(x), range(y)) == Type::b32;
  const Type factor_type = widens ? Type::b32 : bounds.type();
  const Reg left = reg(x, factor_type);
  const Reg product = compute(widens ? Op::mul_wide : Op::mul, bounds.type(), left, reg(y, factor_type));
  const int multiple = std::min(kLargestMultiple, alignment(x, kLargestMultiple) * alignment(y, kLargestMultiple));
  return value(product, bounds, multiple) * a_factor * b_factor + a.variable_part() * b.constant() + b * a.constant();
}

Reg Builder::quotient(const Value& dividend, int64_t divisor) {
  const Range bounds = range(dividend);
  const Type type = bounds.type();
  const Reg source = reg(dividend, type);
  if (is_power_of_two(divisor)) return compute(Op::shr, type, source, log2_of(divisor));
  if (type == Type::b64) return compute(Op::div, type, source, divisor);
  // x * ceil(2^s / d) >> s is x / d while x times the rounding error stays below 2^s.
  for (auto shift = static_cast<int>(std::bit_width(static_cast<uint64_t>(divisor)));; ++shift) {
    const int64_t scale = int64_t{1} << shift;
    const int64_t magic = ceil_div(scale, divisor);
    if ((magic * divisor - scale) * bounds.high >= scale) continue;
    if (shift < 32 && magic * bounds.high <= UINT32_MAX) {
      return compute(Op::shr, type, compute(Op::mul, type, source, magic), shift);
    }
    if (shift < 32) continue;
    const Reg high = compute(Op::mul_hi, type, source, magic);
    return shift == 32 ? high : compute(Op::shr, type, high, shift - 32);
  }
}

Value Builder::divide_by_constant(const Value& value, int64_t divisor) {
  std::vector<Value::Term> whole_terms;
  std::vector<Value::Term> other_terms;
  for (const Value::Term& term : value.terms())
    (term.factor % divisor == 0 ? whole_terms : other_terms).push_back(term);
  Value whole = scaled_down(Value(std::move(whole_terms), value.constant()), divisor);
  Value rest(std::move(other_terms), floor_mod(value.constant(), divisor));

  const Range bounds = range(rest);
  const int64_t least = floor_div(bounds.low, divisor);
  if (least == floor_div(bounds.high, divisor)) return whole + least;
  if (bounds.low == -Range::kUnbounded) throw InternalError("a dividend has no lower bound");
  if (least < 0) {
    whole += least;
    rest += -least * divisor;
  }
  // Constants that cannot change the quotient are dropped, so that neighbouring bytes share one division.
  const int grain = alignment(rest.variable_part(), grain_of(divisor, kLargestMultiple));
  const int64_t factor = common_factor(rest, divisor);
  rest = scaled_down(rest - floor_mod(rest.constant(), grain), factor);
  divisor /= factor;
  const Range reduced = range(rest);
  const int multiple = static_cast<int>(std::max<int64_t>(1, alignment(rest, kLargestMultiple) / divisor));
  return whole + this->value(quotient(rest, divisor), {reduced.low / divisor, reduced.high / divisor},
                             is_power_of_two(divisor) ? multiple : 1);
}

Value Builder::divide(const Value& value, const Value& divisor) {
  if (divisor == Value(1)) return value;
  if (divisor.is_constant()) return divide_by_constant(value, divisor.constant());
  if (value == Value(0)) return 0;
  const Type type = wider(range(value), range(divisor));
  const Operand dividend = operand(value, type);
  const Reg result = compute(Op::div, type, dividend, reg(divisor, type));
  return this->value(result, {0, range(value).high / std::max<int64_t>(1, range(divisor).low)});
}

Value Builder::remainder_by_power_of_two(const Value& value, int modulus) {
  std::vector<Value::Term> terms;
  for (const Value::Term& term : value.terms()) {
    if (grain_of(term.factor, modulus) * knowledge_[term.reg.id].multiple >= modulus) continue;
    terms.push_back({term.reg, floor_mod(term.factor + 1, modulus) - 1});
  }
  const Value rest(std::move(terms), floor_mod(value.constant(), modulus));
  const Range bounds = range(rest);
  if (floor_div(bounds.low, modulus) == floor_div(bounds.high, modulus)) return rest - round_down(bounds.low, modulus);
  const int grain = alignment(rest.variable_part(), modulus);
  const int64_t fixed_bits = rest.constant() % grain;
  const Reg masked = compute(Op::bit_and, Type::b32, reg(rest - fixed_bits, Type::b32), modulus - 1);
  return this->value(masked, {0, modulus - 1}, grain) + fixed_bits;
}

Value Builder::remainder(const Value& value, const Value& divisor) {
  if (divisor == Value(1)) return 0;
  if (divisor.is_constant() && divisor.constant() <= kLargestMultiple && is_power_of_two(divisor.constant())) {
    return remainder_by_power_of_two(value, static_cast<int>(divisor.constant()));
  }
  return assume(value - multiply(divide(value, divisor), divisor), {0, range(divisor).high - 1});
}

Value Builder::choice(Op op, const Value& a, const Value& b, Range result, const Operand& extra) {
  const Type type = wider(range(a), range(b));
  const Operand first = operand(a, type);
  Reg chosen = compute(op, type, first, operand(b, type), extra);
  if (result.fits_32_bits()) chosen = converted(chosen, Type::b32);
  return value(chosen, result, std::min(alignment(a, kLargestMultiple), alignment(b, kLargestMultiple)));
}

Value Builder::min(const Value& a, const Value& b) {
  const Range difference = range(a - b);
  if (difference.high <= 0) return a;
  if (difference.low >= 0) return b;
  return choice(Op::min, a, b, {std::min(range(a).low, range(b).low), std::min(range(a).high, range(b).high)});
}

Value Builder::max(const Value& a, const Value& b) {
  const Range difference = range(a - b);
  if (difference.low >= 0) return a;
  if (difference.high <= 0) return b;
  return choice(Op::max, a, b, {std::max(range(a).low, range(b).low), std::max(range(a).high, range(b).high)});
}

Value Builder::select(const Condition& condition, const Value& yes, const Value& no) {
  if (!condition.reg || yes == no) return condition.sense ? yes : no;
  if (!condition.sense) return select(!condition, no, yes);
  const Range result{std::min(range(yes).low, range(no).low), std::max(range(yes).high, range(no).high)};
  return choice(Op::select, yes, no, result, *condition.reg);
}

Condition Builder::less(const Value& a, const Value& b) {
  const Value difference = a - b;
  const Range bounds = range(difference);
  if (bounds.high < 0 || bounds.low >= 0) return bounds.high < 0;
  // The constant goes into the immediate, so that every step of a sweep tests one register.
  const int64_t sign = difference.terms().front().factor < 0 ? -1 : 1;
  const Value tested = difference.variable_part() * sign;
  const Reg source = reg(tested, range(tested).type());
  if (sign > 0) return compare(ptx::Relation::less, source, -difference.constant());
  return compare(ptx::Relation::not_less, source, difference.constant() + 1);
}

Condition Builder::equal(const Value& a, const Value& b) {
  const Value difference = a - b;
  const Range bounds = range(difference);
  if (bounds.high < 0 || bounds.low > 0 || difference.is_constant()) return difference == Value(0);
  const Value tested = difference.variable_part();
  return compare(ptx::Relation::equal, reg(tested, range(tested).type()), -difference.constant());
}

Condition Builder::within(const Value& value, const Value& begin, const Value& end) {
  const Condition from_begin = at_most(begin, value);
  return both(from_begin, less(value, end));
}

void Builder::loop(const Value& first, const Value& end, const Value& step, std::string_view name,
                   const std::function<void(const Value&)>& body) {
  when(less(first, end), name, [&] {
    const Range bounds{range(first).low, range(end).high - 1};
    if (bounds.low + std::max<int64_t>(1, range(step).low) > bounds.high) return body(assume(first, bounds));
    const Operand increment = operand(step, Type::b32);
    const Operand limit = operand(end, Type::b32);
    const Reg counter = fresh(Type::b32, name);
    emit(ptx::Compute{Op::mov, counter, {operand(first, Type::b32)}});
    const ptx::Label top = label("next_" + std::string(name));
    emit(top);
    // What was computed from the counter goes out of scope before it changes.
    scope([&] { body(value(counter, bounds)); });
    emit(ptx::Compute{Op::add, counter, {counter, increment}});
    scope([&] { emit(ptx::Branch{top}, compare(ptx::Relation::below, counter, limit)); });
  });
}

}  // namespace ptxdma::lower
