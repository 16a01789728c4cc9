#include "emulator/races.hpp"

namespace ptxdma::emulator {

bool RaceDetector::races(const Touch& past, const Touch& now) const {
  return !barriers_.is_ordered(past.warp, past.epoch, now.warp) && (past.warp != now.warp || past.lane != now.lane);
}

RaceDetector::Readers& RaceDetector::readers_of(Cell& cell, int warp) {
  for (uint32_t at = cell.readers; at != 0; at = readers_[at].next) {
    if (readers_[at].last.warp == warp) return readers_[at];
  }
  readers_.push_back({.next = cell.readers});
  cell.readers = static_cast<uint32_t>(readers_.size() - 1);
  return readers_.back();
}

std::optional<RaceDetector::Race> RaceDetector::read(Touch touch, uint32_t first, int count) {
  for (uint32_t byte = first; byte < first + count; ++byte) {
    Cell& cell = cells_[byte];
    if (races(cell.writer, touch)) return Race{cell.writer, true, byte};
    Readers& readers = readers_of(cell, touch.warp);
    if (readers.last.lane != touch.lane) readers.other_lane = readers.last;
    readers.last = touch;
  }
  return std::nullopt;
}

std::optional<RaceDetector::Race> RaceDetector::write(Touch touch, uint32_t first, int count) {
  for (uint32_t byte = first; byte < first + count; ++byte) {
    Cell& cell = cells_[byte];
    if (races(cell.writer, touch)) return Race{cell.writer, true, byte};
    for (uint32_t at = cell.readers; at != 0; at = readers_[at].next) {
      const Readers& readers = readers_[at];
      if (races(readers.last, touch)) return Race{readers.last, false, byte};
      if (races(readers.other_lane, touch)) return Race{readers.other_lane, false, byte};
    }
    cell.writer = touch;
  }
  return std::nullopt;
}

}  // namespace ptxdma::emulator
