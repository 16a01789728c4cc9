#pragma once

#include "lower/arguments.hpp"
#include "plan/plan.hpp"

namespace ptxdma::lower {

/// Emits what a block does for its tiles of one box: `count` of them from number `first`, at least one.
void move_tiles(Builder& builder, const Arguments& arguments, const plan::BoxPlan& plan, const plan::Team& team,
                const Value& thread, const Value& first, const Value& count);

/// The lowest barrier id that `move_tiles` leaves free, or one that it uses only for the whole block.
int block_barrier(const plan::Team& team);

}  // namespace ptxdma::lower
