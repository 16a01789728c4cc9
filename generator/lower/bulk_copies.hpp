#pragma once

#include "lower/sweep.hpp"

namespace ptxdma::lower {

/// Copies into the stage the 16-byte chunks that cover each row and lie within the source's span.
/// Every thread has an mbarrier of its own for one tile, so no phase has to be kept between tiles.
void copy_rows_in_bulk(const TileMap& tile, const Crew& crew, const Value& stage);
/// Waits for this thread's rows.
void await_rows_in_bulk(Builder& builder, const plan::BoxPlan& plan, const Crew& crew, const Value& stage);

}  // namespace ptxdma::lower
