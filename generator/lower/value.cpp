#include "lower/value.hpp"

#include <algorithm>

namespace ptxdma::lower {
namespace {

int64_t saturate(__int128_t value) {
  return static_cast<int64_t>(std::clamp<__int128_t>(value, -Range::kUnbounded, Range::kUnbounded));
}

/// Wraps as the kernel's own arithmetic does.
int64_t multiply_add(int64_t a, int64_t b, int64_t c) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b) + static_cast<uint64_t>(c));
}

}  // namespace

Range operator+(Range a, Range b) {
  return {std::min(a.low, b.low) == -Range::kUnbounded ? -Range::kUnbounded : saturate(a.low + b.low),
          std::max(a.high, b.high) == Range::kUnbounded ? Range::kUnbounded : saturate(a.high + b.high)};
}

Range operator*(Range a, Range b) {
  const auto product = [](int64_t x, int64_t y) { return saturate(static_cast<__int128_t>(x) * y); };
  const auto [low, high] =
      std::minmax({product(a.low, b.low), product(a.low, b.high), product(a.high, b.low), product(a.high, b.high)});
  return {low, high};
}

Value Value::plus(const Value& other, int64_t factor) const {
  Value sum(multiply_add(other.constant_, factor, constant_));
  if (other.terms_.empty() || factor == 0) return Value(terms_, sum.constant_);
  sum.terms_.reserve(terms_.size() + other.terms_.size());
  auto mine = terms_.begin();
  for (const Term& term : other.terms_) {
    while (mine != terms_.end() && mine->reg < term.reg) sum.terms_.push_back(*mine++);
    const int64_t own = mine != terms_.end() && mine->reg == term.reg ? (mine++)->factor : 0;
    if (const int64_t total = multiply_add(term.factor, factor, own); total != 0)
      sum.terms_.push_back({term.reg, total});
  }
  sum.terms_.insert(sum.terms_.end(), mine, terms_.end());
  return sum;
}

}  // namespace ptxdma::lower
