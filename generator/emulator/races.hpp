#pragma once

#include <optional>
#include <vector>

#include "emulator/barriers.hpp"

namespace ptxdma::emulator {

/// Finds accesses to a shared byte by two threads, one of them a write, that no barrier orders.
/// Each access is checked against the past, so the verdict does not depend on which warp ran first.
class RaceDetector {
 public:
  /// Who touched a byte, and when. Epoch 0 precedes every block.
  struct Touch {
    Epoch epoch = 0;
    uint32_t step = 0;
    uint8_t warp = 0;
    uint8_t lane = 0;
  };

  struct Race {
    Touch other;
    bool other_wrote;
    uint32_t byte;
  };

  RaceDetector(const Barriers& barriers, size_t shared_bytes) : barriers_(barriers), cells_(shared_bytes) {}

  /// Both record an access to bytes [first, first + count), and return the first race that it completes.
  std::optional<Race> read(Touch touch, uint32_t first, int count);
  std::optional<Race> write(Touch touch, uint32_t first, int count);

 private:
  /// Of one warp's reads of a byte, two stand for all: the last, and the last by another lane, which matters
  /// when the last reader itself writes.
  struct Readers {
    Touch last;
    Touch other_lane;
    uint32_t next = 0;
  };

  struct Cell {
    Touch writer;
    /// A list in `readers_`, which ends at 0.
    uint32_t readers = 0;
  };

  bool races(const Touch& past, const Touch& now) const;
  Readers& readers_of(Cell& cell, int warp);

  const Barriers& barriers_;
  std::vector<Cell> cells_;
  std::vector<Readers> readers_{1};
};

}  // namespace ptxdma::emulator
