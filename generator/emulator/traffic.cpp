#include "emulator/traffic.hpp"

#include <algorithm>

namespace ptxdma::emulator {
namespace {

constexpr int kBanks = 32;
constexpr int kBankBytes = 4;

/// The distinct pieces of memory that one warp instruction touches.
class Pieces {
 public:
  /// Returns the piece's place in order of first appearance.
  int add(uint64_t number) {
    // Neighbouring lanes mostly share a piece, so look from the end.
    for (int at = size_ - 1; at >= 0; --at) {
      if (numbers_[at] == number) return at;
    }
    numbers_[size_] = number;
    return size_++;
  }

  int size() const { return size_; }
  uint64_t operator[](int at) const { return numbers_[at]; }

 private:
  Lanes<uint64_t> numbers_;
  int size_ = 0;
};

template <uint64_t kPieceBytes>
int count_pieces(const WarpAccess& access, LaneMask lanes) {
  Pieces pieces;
  for_each_bit(lanes, [&](int lane) { pieces.add(access.addresses[lane] / kPieceBytes); });
  return pieces.size();
}

}  // namespace

int shared_wavefronts(const WarpAccess& access) {
  // Aligned wide accesses overlap in all their banks or in none, so each one's first word stands for it.
  const int lanes_per_phase = kBanks * kBankBytes / std::max(access.bytes, kBankBytes);
  const LaneMask first_phase = kAllLanes >> (kWarp - lanes_per_phase);
  int wavefronts = 0;
  for (int first = 0; first < kWarp; first += lanes_per_phase) {
    std::array<uint8_t, kBanks> depth{};
    std::array<Lanes<uint64_t>, kBanks> words;
    int deepest = 0;
    for_each_bit(access.lanes & first_phase << first, [&](int lane) {
      const uint64_t word = access.addresses[lane] / kBankBytes;
      const size_t bank = word % kBanks;
      const auto end = words[bank].begin() + depth[bank];
      if (std::find(words[bank].begin(), end, word) != end) return;
      *end = word;
      deepest = std::max<int>(deepest, ++depth[bank]);
    });
    wavefronts += deepest;
  }
  return wavefronts;
}

void GlobalTraffic::load(const WarpAccess& access, LaneMask buffer_lanes) {
  counts_.load_sectors += count_pieces<kSector>(access, buffer_lanes);
  counts_.load_lines += count_pieces<kLine>(access, access.lanes);
}

GlobalTraffic::Sector& GlobalTraffic::sector(uint64_t number) {
  return pages_[number / kSectorsPerPage][number % kSectorsPerPage];
}

LaneMask GlobalTraffic::store(const WarpAccess& access) {
  Pieces numbers;
  Lanes<Sector*> sectors{};
  Lanes<uint32_t> covered{};
  LaneMask repeats = 0;
  for_each_bit(access.lanes, [&](int lane) {
    const uint64_t address = access.addresses[lane];
    const int at = numbers.add(address / kSector);
    if (!sectors[at]) sectors[at] = &sector(numbers[at]);
    const uint32_t bytes = ((1U << access.bytes) - 1) << address % kSector;
    if ((sectors[at]->written | covered[at]) & bytes) repeats |= LaneMask{1} << lane;
    covered[at] |= bytes;
  });
  for (int at = 0; at < numbers.size(); ++at) {
    Sector& stored = *sectors[at];
    if (covered[at] != ~uint32_t{0}) ++counts_.partial_store_sectors;
    if (stored.written != 0 && !stored.has_two_writers) {
      stored.has_two_writers = true;
      ++counts_.sectors_with_two_writers;
    }
    stored.written |= covered[at];
  }
  counts_.store_sectors += numbers.size();
  counts_.store_lines += count_pieces<kLine>(access, access.lanes);
  counts_.bytes_stored += int64_t{access.bytes} * std::popcount(access.lanes);
  return repeats;
}

std::vector<bool> GlobalTraffic::written(uint64_t address, size_t bytes) const {
  std::vector<bool> mask(bytes);
  for (const auto& [page, sectors] : pages_) {
    for (uint64_t at = 0; at < kSectorsPerPage; ++at) {
      // A sector that starts below `address` wraps around, and its later bytes wrap back.
      const uint64_t start = (page * kSectorsPerPage + at) * kSector - address;
      if (start + kSector >= bytes + kSector) continue;
      for_each_bit(sectors[at].written, [&](int byte) {
        if (start + byte < bytes) mask[start + byte] = true;
      });
    }
  }
  return mask;
}

}  // namespace ptxdma::emulator
