#pragma once

#include <vector>

#include "lower/sweep.hpp"

namespace ptxdma::lower {

/// Moves tiles from the source to shared memory in two phases, with the bytes in registers between them.
class Loader {
 public:
  /// The bytes wait in `registers`, if the caller has them already.
  Loader(Builder& builder, const plan::BoxPlan& plan, const plan::Team& team, Crew crew, const Words& registers = {});

  /// Starts the tile's loads. It touches no shared memory, so the asynchronous engines do nothing yet.
  void issue(const TileMap& tile) const;
  /// Writes what `issue` loaded into the stage, or copies the tile there and waits for it.
  void store(const TileMap& tile, const Value& stage) const;
  /// `store`, and all else that the stage must hold. Tiles with a halo along their rows use `barrier` among the crew.
  void commit(const TileMap& tile, const Value& stage, int barrier) const;
  /// Among the thread's share of the tile's source indices.
  Condition meets_bad_index(const TileMap& tile) const;

 private:
  struct Chunk;
  Chunk chunk_at(const TileMap& tile, const Value& step) const;
  void copy(const TileMap& tile, const Value& stage) const;
  void mend_span_ends(const TileMap& tile, const Value& stage) const;
  /// A thread checks the indices of its own chunks, or a share of those of a pulled gather.
  int64_t lookups() const;
  Lookup lookup_at(const TileMap& tile, const Value& step) const;
  void flag_bad_indices(const TileMap& tile, const Value& stage) const;

  Builder& builder_;
  const plan::BoxPlan& plan_;
  const plan::Team& team_;
  Crew crew_;
  /// Per step, the chunk and, when realigning, the word after it.
  std::vector<Words> staged_;
};

/// Whether `commit` flagged a source index in the stage. The same for every thread of the crew.
Condition has_bad_index(Builder& builder, const plan::BoxPlan& plan, const plan::Team& team, const Crew& crew,
                        const Value& stage);

}  // namespace ptxdma::lower
