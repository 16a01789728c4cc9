#pragma once

#include <optional>
#include <vector>

#include "emulator/address_space.hpp"
#include "emulator/barriers.hpp"
#include "emulator/races.hpp"
#include "emulator/traffic.hpp"

namespace ptxdma::emulator {

/// A multiple of 128 and of nothing larger, since no more is promised.
inline constexpr uint32_t kSharedAddress = 9 * 128;

/// How closely a run is watched. Stray and misaligned accesses and barriers are always checked.
enum class Scrutiny { results, counts, counts_and_conflicts };

/// The warp and step that make an access.
struct Accessor {
  int warp;
  uint32_t step;
};

/// Checks, counts and performs the accesses of one block at a time. Every fault is thrown as a Violation.
class Memory {
 public:
  Memory(const DecodedProgram& program, AddressSpace& global, const Barriers& barriers, Scrutiny scrutiny,
         Counts& counts);

  /// Makes shared memory junk again.
  void start_block() { shared_ = junk_; }

  /// Overwrites the first `access.bytes` bytes of each active lane's data.
  void load(ptx::Space space, const WarpAccess& access, Accessor by, Payload& data);
  void store(ptx::Space space, const WarpAccess& access, Accessor by, const Payload& data);
  /// A store of junk to shared memory that costs nothing.
  void spoil(const WarpAccess& access, Accessor by);
  void prefetch(const WarpAccess& access) const { global_.resolve(access, Intent::prefetch); }
  /// Swaps each active lane's word with the status record's, lowest lane first.
  void exchange(const WarpAccess& access, Lanes<uint32_t>& words);

  const GlobalTraffic& traffic() const { return traffic_; }

 private:
  void check_shared(const WarpAccess& access, Accessor by, bool writes);
  void check_races(const WarpAccess& access, Accessor by, bool writes);
  Lanes<const Region*> check_global(const WarpAccess& access, Intent intent) const;
  void record_store(const WarpAccess& access, const Lanes<const Region*>& regions);

  const DecodedProgram& program_;
  AddressSpace& global_;
  const Barriers& barriers_;
  Scrutiny scrutiny_;
  Counts& counts_;
  GlobalTraffic traffic_;
  std::optional<RaceDetector> races_;
  std::vector<std::byte> junk_;
  std::vector<std::byte> shared_;
};

}  // namespace ptxdma::emulator
