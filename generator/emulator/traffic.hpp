#pragma once

#include <unordered_map>
#include <vector>

#include "emulator/lanes.hpp"

namespace ptxdma::emulator {

/// The passes that the 32 banks need to serve an aligned access to shared memory.
int shared_wavefronts(const WarpAccess& access);

/// Counts global sectors and lines, and remembers which bytes were stored, in memory that grows with them alone.
class GlobalTraffic {
 public:
  explicit GlobalTraffic(Counts& counts) : counts_(counts) {}

  /// Only `buffer_lanes` count sectors: a module's tables stay in the cache.
  void load(const WarpAccess& access, LaneMask buffer_lanes);
  /// Returns the lanes that stored a byte which had been stored before.
  LaneMask store(const WarpAccess& access);
  /// Whether each of `bytes` bytes from `address` on has been stored.
  std::vector<bool> written(uint64_t address, size_t bytes) const;

 private:
  static constexpr uint64_t kSectorsPerPage = 64;

  struct Sector {
    /// Bit i stands for byte i.
    uint32_t written = 0;
    bool has_two_writers = false;
  };

  Sector& sector(uint64_t number);

  Counts& counts_;
  std::unordered_map<uint64_t, std::array<Sector, kSectorsPerPage>> pages_;
};

}  // namespace ptxdma::emulator
