#include "plan/coverage.hpp"

#include <algorithm>
#include <cmath>

#include "arithmetic.hpp"

namespace ptxdma::plan {
namespace {

/// The mean of floor((start + distance) / unit) over the stretches, whose starts take every value that their strides
/// allow modulo `unit`. Hermite's identity gives the sum.
double mean_unit_number(const Pattern& pattern, int64_t distance, int unit) {
  const int grain = pattern.stride_grain(unit);
  return static_cast<double>(floor_div(pattern.start % grain + distance, grain) * grain) / unit;
}

/// The chance that an index picks a given row at least once.
double chance_of_pick(const Pattern::Loop& loop, bool written) {
  const auto count = static_cast<double>(loop.count);
  const auto choices = static_cast<double>(loop.choices);
  return written ? std::min(1.0, count / choices) : -std::expm1(count * std::log1p(-1 / choices));
}

}  // namespace

Coverage coverage_by_row(const Pattern& pattern, int unit) {
  const Pattern spans = bridged(pattern, unit);
  Coverage units{.touched = spans.stretches() * (mean_unit_number(spans, spans.stretch - 1, unit) + 1)};
  if (pattern.stretch >= unit) {
    units.whole = pattern.stretches() *
                  (mean_unit_number(pattern, pattern.stretch, unit) - mean_unit_number(pattern, unit - 1, unit));
  }
  return units;
}

Coverage coverage(const Pattern& pattern, int unit) {
  const Coverage by_row = coverage_by_row(pattern, unit);
  const Pattern::Loop* indexed = pattern.indexed_loop();
  if (indexed == nullptr) return by_row;
  const Coverage table = coverage_by_row(with_every_row(pattern), unit);
  const double rows_per_pick = static_cast<double>(indexed->choices) / static_cast<double>(indexed->count);
  const double picked = chance_of_pick(*indexed, pattern.written);
  // Some units lie within one row. Each of the others needs all the rows that share it.
  const double within_rows = by_row.whole * rows_per_pick;
  const double shared = std::max(0.0, table.touched - within_rows);
  const double sharers = shared > 0 ? by_row.in_part() * rows_per_pick / shared : 1;
  return {.touched = within_rows * picked + shared * (1 - std::pow(1 - picked, sharers)),
          .whole = within_rows * picked + std::max(0.0, table.whole - within_rows) * std::pow(picked, sharers)};
}

Pattern with_every_row(Pattern pattern) {
  for (Pattern::Loop& loop : pattern.loops) loop = {loop.steps_spanned(), loop.stride};
  return bridged(std::move(pattern), 1);
}

}  // namespace ptxdma::plan
