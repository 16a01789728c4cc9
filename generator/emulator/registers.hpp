#pragma once

#include <algorithm>
#include <deque>
#include <span>
#include <tuple>
#include <vector>

#include "emulator/lanes.hpp"

namespace ptxdma::emulator {

/// Where an operand lives: a register's own id, or a place after the registers for a read-only value.
using Slot = uint32_t;

/// Rows that keep their addresses. It stands outside RegisterFile, where Clang 22 crashes on a tuple of it.
template <class T>
struct Pool {
  std::deque<Lanes<T>> rows;
  size_t used = 0;

  Lanes<T>& take() {
    if (used == rows.size()) rows.emplace_back();
    return rows[used++];
  }
};

/// One warp's registers, each a Lanes<uint32_t> or a Lanes<uint64_t>. A register gets its storage when it is
/// first assigned, so a warp pays only for the part of the program that it runs.
class RegisterFile {
 public:
  RegisterFile(size_t registers, std::span<const void* const> read_only) : rows_(registers), read_only_(read_only) {}

  /// Makes every register junk again.
  void reset() {
    std::ranges::fill(rows_, nullptr);
    std::get<Pool<uint32_t>>(pools_).used = 0;
    std::get<Pool<uint64_t>>(pools_).used = 0;
  }

  template <class T>
  const Lanes<T>& read(Slot slot) const {
    const void* row = slot < rows_.size() ? rows_[slot] : read_only_[slot - rows_.size()];
    return row ? *static_cast<const Lanes<T>*>(row) : kJunk<T>;
  }

  template <class T>
  void write(Slot slot, LaneMask lanes, const Lanes<T>& values) {
    const Lanes<T>& old = read<T>(slot);
    if (!rows_[slot]) rows_[slot] = &std::get<Pool<T>>(pools_).take();
    Lanes<T>& row = *static_cast<Lanes<T>*>(rows_[slot]);
    if (lanes == kAllLanes) {
      row = values;
    } else {
      row = old;
      for_each_bit(lanes, [&](int lane) { row[lane] = values[lane]; });
    }
  }

 private:
  template <class T>
  static constexpr Lanes<T> kJunk = [] {
    Lanes<T> junk{};
    for (int lane = 0; lane < kWarp; ++lane) junk[lane] = static_cast<T>(scramble(lane));
    return junk;
  }();

  std::vector<void*> rows_;
  std::span<const void* const> read_only_;
  std::tuple<Pool<uint32_t>, Pool<uint64_t>> pools_;
};

}  // namespace ptxdma::emulator
