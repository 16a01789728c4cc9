#pragma once

#include "plan/accesses.hpp"

namespace ptxdma::plan {

/// Aligned units of memory, such as sectors, as a mean over the places of the stretches and over random indices.
struct Coverage {
  double touched = 0;
  /// Of those, the ones with no byte left out.
  double whole = 0;

  double in_part() const { return touched - whole; }
};

/// Counts a unit anew for each row that an index picks, as when no cache holds it from one to the next.
/// `unit` is a power of two, and divides the buffer's pointer.
Coverage coverage_by_row(const Pattern& pattern, int unit);
/// Counts each unit once. A gather may pick a row again, and a scatter does not.
Coverage coverage(const Pattern& pattern, int unit);

/// The pattern that an index would make by picking all of its rows in turn.
Pattern with_every_row(Pattern pattern);

}  // namespace ptxdma::plan
