// Counting a's coordinates up from its first byte and b's down from its last, the boxes share a byte when
//
//     sum of coefficient[k] * x[k] = b.end() - 1 - a.first,    0 <= x[k] <= bound[k]
//
// has a solution, with one term per axis of either box and one for the bytes of their elements.

#include "ptxdma/detail/overlap.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace ptxdma {
namespace {

/// Enough for boxes of one array at any rank, however much of the shared budget is gone.
constexpr int64_t kStepsPerTerm = 4;

struct Term {
  int64_t coefficient = 0;
  int64_t bound = 0;
};

/// Largest coefficient first. A term vanishes into a smaller one whose multiples fill its gaps.
std::vector<Term> simplified(std::vector<Term> terms) {
  std::erase_if(terms, [](const Term& term) { return term.coefficient == 0 || term.bound == 0; });
  std::ranges::sort(terms, {}, &Term::coefficient);
  std::vector<Term> kept;
  for (const Term& term : terms) {
    if (!kept.empty() && term.coefficient % kept.back().coefficient == 0 &&
        term.coefficient / kept.back().coefficient <= kept.back().bound + 1) {
      kept.back().bound += term.coefficient / kept.back().coefficient * term.bound;
    } else {
      kept.push_back(term);
    }
  }
  std::ranges::reverse(kept);
  return kept;
}

/// The integers in [low, high].
struct Range {
  int64_t low = 0;
  int64_t high = 0;
  int64_t count() const { return high - low + 1; }
};

/// The values of x for which `target - term` lies in [0, rest].
Range candidates(const Term& term, int64_t target, int64_t rest) {
  return {(std::max<int64_t>(target - rest, 0) + term.coefficient - 1) / term.coefficient,
          std::min(term.bound, target / term.coefficient)};
}

/// For coprime arguments, by the extended Euclidean algorithm. The result may be negative.
int64_t inverse_modulo(int64_t value, int64_t modulus) {
  int64_t inverse = 1;
  int64_t next = 0;
  while (modulus != 0) {
    inverse = std::exchange(next, inverse - value / modulus * next);
    value = std::exchange(modulus, value % modulus);
  }
  return inverse;
}

/// Whether two terms alone can sum to `target`, a multiple of their coefficients' greatest common divisor.
bool pair_reaches(const Term& a, const Term& b, int64_t target) {
  const int64_t divisor = std::gcd(a.coefficient, b.coefficient);
  const int64_t period = b.coefficient / divisor;
  const Range range = candidates(a, target, b.coefficient * b.bound);
  const __int128 solution = static_cast<__int128>(target / divisor) * inverse_modulo(a.coefficient / divisor, period);
  return ((solution - range.low) % period + period) % period < range.count();
}

class Equation {
 public:
  Equation(std::vector<Term> terms, int64_t& shared_steps)
      : terms_(simplified(std::move(terms))),
        reach_(terms_.size() + 1),
        own_steps_(kStepsPerTerm * std::ssize(terms_)),
        shared_steps_(shared_steps) {
    for (size_t k = terms_.size(); k-- > 0;) reach_[k] = reach_[k + 1] + terms_[k].coefficient * terms_[k].bound;
  }

  Overlap solve(int64_t target) {
    // Interleaved views end here: the small terms cannot make up what the large ones leave over.
    int64_t divisor = 0;
    for (size_t k = 0; k < terms_.size(); ++k) {
      divisor = std::gcd(divisor, terms_[k].coefficient);
      if (target % divisor > reach_[k + 1]) return Overlap::no;
    }
    return search(0, target);
  }

 private:
  Overlap search(size_t k, int64_t target) {
    if (k == terms_.size()) return target == 0 ? Overlap::yes : Overlap::no;
    if (dead_ends_.contains({k, target})) return Overlap::no;

    // One axis cut with two different steps gives two terms, which have few useful sums but many solutions.
    Term term = terms_[k];
    Range range = candidates(term, target, reach_[k + 1]);
    bool paired = false;
    if (k + 1 < terms_.size()) {
      const int64_t divisor = std::gcd(term.coefficient, terms_[k + 1].coefficient);
      const Term pair{divisor, (reach_[k] - reach_[k + 2]) / divisor};
      const Range sums = candidates(pair, target, reach_[k + 2]);
      paired = sums.count() < range.count();
      if (paired) {
        term = pair;
        range = sums;
      }
    }

    for (int64_t x = range.low; x <= range.high; ++x) {
      if (--own_steps_ < 0 && --shared_steps_ < 0) return Overlap::undecided;
      const int64_t part = x * term.coefficient;
      if (paired && !pair_reaches(terms_[k], terms_[k + 1], part)) continue;
      const Overlap found = search(k + (paired ? 2 : 1), target - part);
      if (found != Overlap::no) return found;
    }
    dead_ends_.emplace(k, target);
    return Overlap::no;
  }

  std::vector<Term> terms_;
  /// The largest sum of the terms from each one on.
  std::vector<int64_t> reach_;
  std::set<std::pair<size_t, int64_t>> dead_ends_;
  int64_t own_steps_;
  int64_t& shared_steps_;
};

}  // namespace

int64_t ByteBox::end() const {
  int64_t end = first + element_bytes;
  for (const Axis& axis : axes) end += (axis.extent - 1) * axis.stride;
  return end;
}

Overlap OverlapSearch::between(const ByteBox& a, const ByteBox& b) {
  if (a.end() <= b.first || b.end() <= a.first) return Overlap::no;
  std::vector<Term> terms{{1, a.element_bytes - 1 + b.element_bytes - 1}};
  for (const ByteBox* box : {&a, &b}) {
    for (const ByteBox::Axis& axis : box->axes) terms.push_back({axis.stride, axis.extent - 1});
  }
  return Equation(std::move(terms), steps_left_).solve(b.end() - 1 - a.first);
}

Overlap OverlapSearch::within(const ByteBox& box) {
  // Two elements differ on some outermost axis, and can be shifted until one of them is at 0 on it.
  std::vector<ByteBox::Axis> axes = box.axes;
  std::ranges::sort(axes, {}, &ByteBox::Axis::stride);
  ByteBox first_slice{0, box.element_bytes, {}};
  for (const ByteBox::Axis& axis : axes) {
    if (axis.extent == 1) continue;
    ByteBox later_slices = first_slice;
    later_slices.first = axis.stride;
    later_slices.axes.push_back({axis.extent - 1, axis.stride});
    if (const Overlap found = between(first_slice, later_slices); found != Overlap::no) return found;
    first_slice.axes.push_back(axis);
  }
  return Overlap::no;
}

}  // namespace ptxdma
