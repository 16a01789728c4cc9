#include "cli/tile_bytes.hpp"

namespace ptxdma::cli {
namespace {

using Position = std::vector<int64_t>;

struct Turn {
  int warp = 0;
  bool in_first_step = true;
};

/// Who makes an access of the row or run at `position`: the inverse of how a sweep deals them out.
Turn turn_of(const plan::Sweep& sweep, int64_t access, const Position& position) {
  Turn turn;
  int64_t thread = 0;
  for (auto spread = sweep.rbegin(); spread != sweep.rend(); ++spread) {
    const int64_t coordinate = &*spread == &sweep.front() ? access : position[spread->axis];
    const int64_t digit = spread->blocked ? coordinate / spread->steps() : coordinate % spread->threads;
    const int64_t step = spread->blocked ? coordinate % spread->steps() : coordinate / spread->threads;
    thread = thread * spread->threads + digit;
    turn.in_first_step = turn.in_first_step && step == 0;
  }
  turn.warp = static_cast<int>(thread / kWarp);
  return turn;
}

/// The bulk engine has no use for a sweep: threads take whole rows in turn.
int bulk_warp(const plan::Tile& tile, const plan::Team& team, const Position& position) {
  int64_t row = 0;
  for (auto k = static_cast<int>(position.size()); k-- > 0;) {
    if (!tile.in_row[k]) row = row * tile.held(k) + position[k];
  }
  return static_cast<int>(row % team.dma_threads() / kWarp);
}

TileByte byte_at(const plan::BoxPlan& plan, const plan::Team& team, const Position& position) {
  const plan::Tile& tile = plan.tile;
  // A pulled halo has no place of its own before it is stored, so it is drawn at the nearest cell.
  Position loaded = position;
  for (const int k : tile.pulled_halos) {
    const plan::AxisLayout& axis = plan.layout.axes[k];
    if (axis.src_stride != 0) loaded[k] = std::clamp(position[k], axis.interior_begin, axis.interior_end - 1);
  }
  // Indices are not known, so a pulled gather is drawn as if they counted up.
  if (const auto k = tile.pulled_gather) loaded[*k] %= plan.layout.axes[*k].src_rows;
  TileByte byte{.into_row = -tile.row_begin, .shared_offset = plan.shared.origin};
  for (auto k = plan.layout.source_order.rbegin(); k != plan.layout.source_order.rend(); ++k) {
    if (tile.in_row[*k]) {
      byte.into_row += loaded[*k] * plan.layout.axes[*k].src_stride;
    } else {
      byte.row = byte.row * tile.held(*k) + position[*k];
    }
  }
  for (int k = plan.layout.rank() - 1; k >= 0; --k) {
    byte.shared_offset += plan.shared.offset(k, loaded[k]);
    if (k <= tile.cut) {
      byte.into_run += position[k] * plan.layout.axes[k].dst_stride;
    } else {
      byte.run = byte.run * tile.held(k) + position[k];
    }
  }

  byte.loading_warp = plan.load.engine == Engine::bulk
                          ? bulk_warp(tile, team, position)
                          : turn_of(plan.load.sweep, byte.into_row / plan.load.chunk, position).warp;
  byte.storing_warp = -1;
  if (byte.into_run >= tile.lead_bytes) {
    const Turn store = turn_of(plan.store.sweep, (byte.into_run - tile.lead_bytes) / plan.store.word, position);
    byte.storing_warp = store.warp;
    byte.in_first_store = store.warp == 0 && store.in_first_step;
  }
  return byte;
}

bool advance(const plan::Tile& tile, Position& position) {
  for (int k = 0; k < std::ssize(position); ++k) {
    if (++position[k] < tile.held(k)) return true;
    position[k] = 0;
  }
  return false;
}

}  // namespace

std::vector<TileByte> tile_bytes(const plan::BoxPlan& plan, const plan::Team& team) {
  std::vector<TileByte> bytes;
  Position position(plan.layout.rank());
  do {
    bytes.push_back(byte_at(plan, team, position));
  } while (advance(plan.tile, position));
  return bytes;
}

}  // namespace ptxdma::cli
