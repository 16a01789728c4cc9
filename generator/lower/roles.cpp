#include "lower/roles.hpp"

#include <fmt/format.h>

#include "lower/edge_pass.hpp"
#include "lower/load_pass.hpp"
#include "lower/store_pass.hpp"

namespace ptxdma::lower {
namespace {

/// Ids are dense, since ptxas charges a block for every id up to its highest. A specialized block has a
/// *full* barrier for each stage and, if it refills stages, an *empty* one.
bool refills(const plan::Team& team) { return team.tiles_per_block > team.stages; }
int dma_barrier(const plan::Team& team) { return team.specialized ? block_barrier(team) + 1 : 0; }

class TileMover {
 public:
  TileMover(Builder& builder, const Arguments& arguments, const plan::BoxPlan& plan, const plan::Team& team,
            Value first, Value count)
      : builder_(builder),
        arguments_(arguments),
        plan_(plan),
        team_(team),
        first_(std::move(first)),
        count_(std::move(count)) {
    const ptx::Reg shared = builder.fresh(ptx::Type::b32, "shared");
    builder.emit(ptx::AddressOf{shared});
    shared_ = builder.value(shared, {0, 1 << 20}, 128);
  }

  // The barriers balance for any number of tiles: the consumers first offer all the stages, and the DMA warps
  // end by taking them all back.
  void run_dma_warps(const Crew& crew) {
    const Loader loader(builder_, plan_, team_, crew);
    issue_first(loader);
    for_each_tile("dma_tile", team_.stages, [&](const Turn& turn) {
      const auto stage = static_cast<int>(turn.stage_number.constant());
      if (refills(team_))
        builder_.comment("Wait for the consumers to empty the stage. The loads above are in flight meanwhile.");
      signal_empty(stage, true);
      loader.commit(turn.tile, turn.stage, dma_barrier(team_));
      builder_.comment("The stage is full.");
      signal_full(stage, false);
      issue_next(loader, turn);
    });
    for (int stage = 0; stage < team_.stages; ++stage) signal_empty(stage, true);
  }

  void run_consumer_warps(const Crew& crew) {
    for (int stage = 0; stage < team_.stages; ++stage) signal_empty(stage, false);
    for_each_tile("consumer_tile", team_.stages, [&](const Turn& turn) {
      const auto stage = static_cast<int>(turn.stage_number.constant());
      prepare(turn, crew);
      builder_.comment("Wait for the DMA warps to fill the stage.");
      signal_full(stage, true);
      drain(turn, crew);
      if (refills(team_)) builder_.comment("The stage is empty.");
      signal_empty(stage, false);
    });
  }

  void run_both_roles(const Crew& crew) {
    const Loader loader(builder_, plan_, team_, crew);
    issue_first(loader);
    for_each_tile("tile", 1, [&](const Turn& turn) {
      prepare(turn, crew);
      // With more stages, the barrier of the tile between already keeps a refill behind the reads.
      if (team_.stages == 1 && refills(team_)) builder_.emit(ptx::Barrier{0, crew.size});
      loader.commit(turn.tile, turn.stage, dma_barrier(team_));
      builder_.emit(ptx::Barrier{0, crew.size});
      issue_next(loader, turn);
      drain(turn, crew);
    });
  }

 private:
  struct Turn {
    /// Counts the block's tiles from zero.
    Value number;
    Value stage_number;
    Value stage;
    TileMap tile;
  };

  TileMap tile(const Value& number) const { return {builder_, arguments_, plan_, first_ + number}; }

  /// Unrolled by the number of stages, each turn's stage is a constant, as barrier ids must be.
  void for_each_tile(std::string_view name, int unroll, const std::function<void(const Turn&)>& body) const {
    builder_.loop(0, builder_.divide(count_ + (unroll - 1), unroll), 1, name, [&](const Value& round) {
      for (int k = 0; k < unroll; ++k) {
        const Value number = round * unroll + k;
        const Value stage =
            unroll == team_.stages ? k : builder_.named(builder_.remainder(number, team_.stages), "stage");
        builder_.when(k == 0 ? true : builder_.less(number, count_), "turn",
                      [&] { body({number, stage, shared_ + stage * plan_.shared.bytes, tile(number)}); });
      }
    });
  }

  // The loop is rotated, with each tile's loads at the end of the turn before. At the top of their own
  // turn ptxas would sink them below the wait.
  void issue_first(const Loader& loader) const { loader.issue(tile(0)); }

  void issue_next(const Loader& loader, const Turn& turn) const {
    builder_.when(builder_.less(turn.number + 1, count_), "prefetch", [&] { loader.issue(tile(turn.number + 1)); });
  }

  void signal_full(int stage, bool waits) const { builder_.emit(ptx::Barrier{stage, team_.block_threads(), waits}); }

  void signal_empty(int stage, bool waits) const {
    if (refills(team_)) builder_.emit(ptx::Barrier{team_.stages + stage, team_.block_threads(), waits});
  }

  /// All that needs no shared memory.
  void prepare(const Turn& turn, const Crew& crew) const {
    prefetch_partial_sectors(turn.tile, crew);
    store_edges(turn.tile, crew);
    // Locating the runs starts the loads of their indices. Without any, it would only hold registers over the wait.
    if (turn.tile.transfer.dst.index) locate_runs(turn.tile, crew);
  }

  void drain(const Turn& turn, const Crew& crew) const {
    const Storer storer(turn.tile, team_, crew);
    const Condition bad = has_bad_index(builder_, plan_, team_, crew, turn.stage);
    builder_.choose(
        !bad, "careful_store", [&] { storer.store(turn.stage); }, [&] { store_carefully(turn.tile, crew); });
    storer.report();
  }

  Builder& builder_;
  const Arguments& arguments_;
  const plan::BoxPlan& plan_;
  const plan::Team& team_;
  Value first_;
  Value count_;
  Value shared_;
};

}  // namespace

int block_barrier(const plan::Team& team) { return team.specialized ? team.stages * (refills(team) ? 2 : 1) : 0; }

void move_tiles(Builder& builder, const Arguments& arguments, const plan::BoxPlan& plan, const plan::Team& team,
                const Value& thread, const Value& first, const Value& count) {
  TileMover mover(builder, arguments, plan, team, first, count);
  if (!team.specialized) return mover.run_both_roles({thread, team.dma_threads()});

  const auto crew = [&](int begin, int size) { return Crew{builder.assume(thread - begin, {0, size - 1}), size}; };
  const Condition is_dma = builder.less(thread, team.dma_threads());
  builder.choose(
      is_dma, "consumers",
      [&] {
        builder.comment(fmt::format("---- {} DMA warps: source to shared memory ----", team.dma_warps));
        mover.run_dma_warps(crew(0, team.dma_threads()));
      },
      [&] {
        builder.comment(fmt::format("---- {} consumer warps: shared memory to destination ----", team.consumer_warps));
        mover.run_consumer_warps(crew(team.dma_threads(), team.consumer_threads()));
      });
}

}  // namespace ptxdma::lower
