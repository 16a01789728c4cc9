#pragma once

#include "lower/arguments.hpp"
#include "lower/builder.hpp"
#include "spec/spec.hpp"

namespace ptxdma::lower {

/// What an index table says about one position.
struct Lookup {
  /// Arbitrary when `bad`.
  Value row;
  Condition bad = false;
  /// Where in the table, and the value there at its own width.
  Value entry;
  ptx::Reg raw;
};

/// Loads nothing, and is never bad, where `needed` is false. ptxas moves a non-coherent load down to
/// its first use, even past a barrier, so a lookup that should overlap a wait must be `coherent`.
Lookup look_up(Builder& builder, const Arguments& arguments, const Index& index, const Value& position,
               const Condition& needed, bool coherent);

/// Under the `error` policy, a thread for which `any_bad` holds repeats the lookups of its steps, and describes
/// a bad one in the launch's status record. Without a record it traps.
void report_bad_indices(Builder& builder, const Index& index, const Condition& any_bad, int64_t steps,
                        const std::function<Lookup(const Value& step)>& look_up_again);

/// The place of the status pointer in Program::globals.
inline constexpr int kStatusGlobal = 0;

}  // namespace ptxdma::lower
