#pragma once

#include <optional>
#include <vector>

#include "plan/plan.hpp"

namespace ptxdma::plan {

/// The ways to load a tile with `threads` threads, in the fewest steps.
std::vector<LoadPass> load_choices(const Layout& layout, const Tile& tile, int chunk, int threads);
/// The way to load it with an asynchronous engine, if shared addresses can follow the source's modulo
/// `widest_store`. That is 4 bytes at least for cp.async, and 16 for bulk copies.
std::optional<LoadPass> async_load(const Layout& layout, const Tile& tile, Engine engine, int widest_store,
                                   int threads);
/// The ways to store it, one for each word size worth trying. Pieces and tables are left to choose.
std::vector<StorePass> store_choices(const Layout& layout, const Tile& tile, int threads);

}  // namespace ptxdma::plan
