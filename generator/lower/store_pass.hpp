#pragma once

#include <optional>
#include <vector>

#include "lower/run.hpp"

namespace ptxdma::lower {

/// The main pass from shared memory to the destination, for one tile.
class Storer {
 public:
  Storer(const TileMap& tile, const plan::Team& team, const Crew& crew);

  void store(const Value& stage) const;
  /// Reports a destination index that was out of range.
  void report() const;

 private:
  struct Step {
    Visit at;
    Run run;
  };

  Step step_at(const Value& number) const;
  Value readable_offset(const Step& step) const;
  /// How many bytes into its words the thread starts reading them, modulo the word.
  Value rotation() const;
  std::vector<Value> pieces_of(const Step& step) const;
  std::vector<Value> tabled_offsets(const Value& offset) const;

  const TileMap& tile_;
  const plan::Team& team_;
  Crew crew_;
  std::vector<Step> steps_;
  /// Shared offsets along a run are `table_bias_` plus a 16-bit entry, a multiple of `table_grain_`.
  Value table_;
  int64_t table_bias_ = 0;
  int table_grain_ = 1;
};

/// Computes where the runs start, and so loads a destination's indices, for a later Storer to reuse.
void locate_runs(const TileMap& tile, const Crew& crew);

}  // namespace ptxdma::lower
