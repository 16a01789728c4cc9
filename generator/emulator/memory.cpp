#include "emulator/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace ptxdma::emulator {
namespace {

/// Calls `body(lane, bytes)` with the width as a constant, which turns each memcpy into one move.
template <class Body>
void for_each_piece(const WarpAccess& access, Body body) {
  const auto run = [&]<size_t kBytes>() {
    for_each_bit(access.lanes, [&](int lane) { body(lane, std::integral_constant<size_t, kBytes>{}); });
  };
  switch (access.bytes) {
    case 1:
      return run.template operator()<1>();
    case 2:
      return run.template operator()<2>();
    case 4:
      return run.template operator()<4>();
    case 8:
      return run.template operator()<8>();
    default:
      return run.template operator()<16>();
  }
}

void make_up(const Region& region, uint64_t offset, size_t bytes, void* out) {
  const auto& [element_bytes, limit] = region.made_up;
  for (size_t done = 0; done < bytes;) {
    const uint64_t within = (offset + done) % element_bytes;
    const uint64_t junk = scramble(region.address + offset + done - within);
    const uint64_t value = (limit == 0 ? junk : junk % limit) >> 8 * within;
    const size_t count = std::min<size_t>(bytes - done, element_bytes - within);
    std::memcpy(static_cast<std::byte*>(out) + done, &value, count);
    done += count;
  }
}

bool is_misaligned(uint64_t address, int bytes) { return (address & (bytes - 1)) != 0; }

Violation misaligned(const std::string& place, int bytes, int lane) {
  return {FaultKind::misaligned_access, fmt::format("the address of {} is not a multiple of {}", place, bytes), lane};
}

std::string describe_shared(uint64_t address, int bytes) {
  return describe_bytes({.name = "shared", .address = kSharedAddress}, address, bytes);
}

LaneMask lanes_in_buffers(const WarpAccess& access, const Lanes<const Region*>& regions) {
  LaneMask lanes = 0;
  for_each_bit(access.lanes, [&](int lane) { lanes |= LaneMask{regions[lane]->kind == Region::Kind::buffer} << lane; });
  return lanes;
}

}  // namespace

Memory::Memory(const DecodedProgram& program, AddressSpace& global, const Barriers& barriers, Scrutiny scrutiny,
               Counts& counts)
    : program_(program),
      global_(global),
      barriers_(barriers),
      scrutiny_(scrutiny),
      counts_(counts),
      traffic_(counts),
      junk_(program.source().shared_bytes) {
  make_up({.address = kSharedAddress}, 0, junk_.size(), junk_.data());
  if (scrutiny == Scrutiny::counts_and_conflicts) races_.emplace(barriers, junk_.size());
}

void Memory::check_shared(const WarpAccess& access, Accessor by, bool writes) {
  const uint64_t end = kSharedAddress + shared_.size();
  for_each_bit(access.lanes, [&](int lane) {
    const uint64_t address = access.addresses[lane];
    if (address < kSharedAddress || address + access.bytes > end) {
      throw Violation{FaultKind::stray_access,
                      fmt::format("{} of {}, where the block has {} bytes", writes ? "store" : "load",
                                  describe_shared(address, access.bytes), shared_.size()),
                      lane};
    }
    if (is_misaligned(address, access.bytes))
      throw misaligned(describe_shared(address, access.bytes), access.bytes, lane);
  });
  if (scrutiny_ != Scrutiny::results) counts_.shared_wavefronts += shared_wavefronts(access);
  if (races_) check_races(access, by, writes);
}

void Memory::check_races(const WarpAccess& access, Accessor by, bool writes) {
  const Epoch epoch = barriers_.epoch(by.warp);
  for_each_bit(access.lanes, [&](int lane) {
    const RaceDetector::Touch touch{epoch, by.step, static_cast<uint8_t>(by.warp), static_cast<uint8_t>(lane)};
    const auto first = static_cast<uint32_t>(access.addresses[lane] - kSharedAddress);
    const auto race = writes ? races_->write(touch, first, access.bytes) : races_->read(touch, first, access.bytes);
    if (!race) return;
    throw Violation{FaultKind::race,
                    fmt::format("{} shared+{}, which warp {}, lane {} {} at {}, with no barrier to order them",
                                writes ? "writes" : "reads", race->byte, race->other.warp, race->other.lane,
                                race->other_wrote ? "writes" : "reads", program_.quote(race->other.step)),
                    lane};
  });
}

Lanes<const Region*> Memory::check_global(const WarpAccess& access, Intent intent) const {
  const Lanes<const Region*> regions = global_.resolve(access, intent);
  for_each_bit(access.lanes, [&](int lane) {
    const uint64_t address = access.addresses[lane];
    if (is_misaligned(address, access.bytes)) {
      throw misaligned(describe_bytes(*regions[lane], address, access.bytes), access.bytes, lane);
    }
  });
  return regions;
}

void Memory::record_store(const WarpAccess& access, const Lanes<const Region*>& regions) {
  const LaneMask repeats = traffic_.store({lanes_in_buffers(access, regions), access.bytes, access.addresses});
  if (scrutiny_ != Scrutiny::counts_and_conflicts) return;
  for_each_bit(repeats, [&](int lane) {
    if (regions[lane]->rows_may_collide) return;
    throw Violation{FaultKind::written_twice,
                    fmt::format("store of {} covers a byte that was already written",
                                describe_bytes(*regions[lane], access.addresses[lane], access.bytes)),
                    lane};
  });
}

void Memory::load(ptx::Space space, const WarpAccess& access, Accessor by, Payload& data) {
  if (space == ptx::Space::shared) {
    check_shared(access, by, false);
    return for_each_piece(access, [&](int lane, auto bytes) {
      std::memcpy(&data[lane], &shared_[access.addresses[lane] - kSharedAddress], bytes);
    });
  }
  const Lanes<const Region*> regions = check_global(access, Intent::load);
  if (scrutiny_ != Scrutiny::results) traffic_.load(access, lanes_in_buffers(access, regions));
  for_each_piece(access, [&](int lane, auto bytes) {
    const Region& region = *regions[lane];
    const uint64_t offset = access.addresses[lane] - region.address;
    if (region.bytes) {
      std::memcpy(&data[lane], region.bytes + offset, bytes);
    } else {
      make_up(region, offset, bytes, &data[lane]);
    }
  });
}

void Memory::store(ptx::Space space, const WarpAccess& access, Accessor by, const Payload& data) {
  if (space == ptx::Space::shared) {
    check_shared(access, by, true);
    return for_each_piece(access, [&](int lane, auto bytes) {
      std::memcpy(&shared_[access.addresses[lane] - kSharedAddress], &data[lane], bytes);
    });
  }
  const Lanes<const Region*> regions = check_global(access, Intent::store);
  if (scrutiny_ != Scrutiny::results) record_store(access, regions);
  for_each_piece(access, [&](int lane, auto bytes) {
    const Region& region = *regions[lane];
    if (region.bytes) std::memcpy(region.bytes + (access.addresses[lane] - region.address), &data[lane], bytes);
  });
}

void Memory::spoil(const WarpAccess& access, Accessor by) {
  const int64_t wavefronts = counts_.shared_wavefronts;
  Payload junk;
  junk.fill({0xdeadbeef, 0xdeadbeef, 0xdeadbeef, 0xdeadbeef});
  store(ptx::Space::shared, access, by, junk);
  counts_.shared_wavefronts = wavefronts;
}

void Memory::exchange(const WarpAccess& access, Lanes<uint32_t>& words) {
  const Lanes<const Region*> regions = check_global(access, Intent::store);
  for_each_bit(access.lanes, [&](int lane) {
    const Region& region = *regions[lane];
    if (region.kind != Region::Kind::status) {
      throw Violation{FaultKind::stray_access,
                      fmt::format("exchange of {}, which is not in the status record",
                                  describe_bytes(region, access.addresses[lane], access.bytes)),
                      lane};
    }
    const std::span<std::byte> word = std::as_writable_bytes(std::span(&words[lane], 1));
    std::swap_ranges(word.begin(), word.end(), region.bytes + (access.addresses[lane] - region.address));
  });
}

}  // namespace ptxdma::emulator
