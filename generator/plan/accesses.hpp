#pragma once

#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace ptxdma::plan {

/// Bytes of one buffer in the order of their addresses, whatever order a kernel takes them in: equal stretches,
/// repeated by nested loops. Columns 77 to 199 of a (1000, 200) f16 array are stretches of 246 bytes from byte 154 on,
/// in one loop of 1000 steps of 400. Any permutation of a dense array is a single stretch.
struct Pattern {
  struct Loop {
    int64_t count = 1;
    /// In bytes, and positive.
    int64_t stride = 0;
    /// If there is one, it picks `count` of `choices` steps.
    const Index* index = nullptr;
    int64_t choices = 0;

    int64_t steps_spanned() const { return index != nullptr ? choices : count; }
    bool operator==(const Loop&) const = default;
  };

  std::string buffer;
  bool written = false;
  /// The lowest address, from the buffer's pointer.
  int64_t start = 0;
  int64_t stretch = 0;
  /// By rising stride.
  std::vector<Loop> loops;

  double stretches() const;
  /// Null without an index.
  const Loop* indexed_loop() const;
  /// The largest power of two up to `cap` that divides every stride.
  int stride_grain(int cap) const;
};

/// What a spec reads and writes, apart from its index tables. The patterns point into the spec.
struct Accesses {
  std::vector<Pattern> reads;
  std::vector<Pattern> writes;
};

/// Views of one buffer that continue each other, as in a concatenation, become one pattern. Where the plan
/// pulls a gather, it reads all the rows that the index could choose, and the index counts as a stretch of its own.
Accesses accesses_of(const Spec& spec, const SizeValues& sizes, const Plan& plan = {});

/// The same bytes, and also every gap between neighbouring stretches that is shorter than `gap`.
Pattern bridged(Pattern pattern, int64_t gap);

}  // namespace ptxdma::plan
