#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "emulator/decode.hpp"
#include "ptxdma/manifest.hpp"

namespace ptxdma::emulator {

/// What loads give in a buffer that has no bytes behind it: elements below `limit` or, with 0, junk.
struct MadeUpValues {
  int element_bytes = 8;
  uint64_t limit = 0;
};

/// What stands behind one pointer parameter.
struct BufferContents {
  std::span<std::byte> bytes;
  int misalignment = 0;
  std::optional<MadeUpValues> made_up;
};

/// A buffer, a module global or the status record.
struct Region {
  enum class Kind { buffer, global, status };
  Kind kind;
  std::string name;
  uint64_t address = 0;
  /// Null where stores are dropped and loads are made up.
  std::byte* bytes = nullptr;
  MadeUpValues made_up;
  bool rows_may_collide = false;
};

enum class Intent { load, store, prefetch };

/// A launch's global memory: where everything lies, and which bytes the kernel may touch.
class AddressSpace {
 public:
  AddressSpace(const ptx::Program& program, const Signature& signature, const SizeValues& sizes,
               std::span<const BufferContents> buffers, bool has_status_record);
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;

  /// Each active lane's region. Throws a Violation for a stray access.
  Lanes<const Region*> resolve(const WarpAccess& access, Intent intent) const;

  uint64_t buffer_address(size_t buffer) const { return regions_[buffer].address; }
  const std::vector<uint64_t>& global_addresses() const { return global_addresses_; }
  /// Which of the status records the launch asks for.
  int status_record() const { return status_record_; }
  const IndexStatus& status() const { return status_; }

 private:
  struct Range {
    uint64_t begin;
    uint64_t end;
    const Region* region;
    bool covers(uint64_t address, int bytes) const {
      return address >= begin && address < end && end - address >= uint64_t(bytes);
    }
  };

  void add_buffer(const Signature& signature, size_t index, const SizeValues& sizes, const BufferContents& contents);
  uint64_t add_status_records();
  void add_global(const ptx::Global& global, uint64_t status_pointer);
  uint64_t reserve(uint64_t bytes);
  void allow(Intent intent, const Region& region, uint64_t begin, uint64_t end);
  std::string explain_stray(uint64_t address, int bytes, Intent intent) const;

  std::deque<Region> regions_;
  /// Per Intent: sorted, and with gaps between them.
  std::array<std::vector<Range>, 3> allowed_;
  std::deque<std::vector<uint32_t>> global_words_;
  std::vector<uint64_t> global_addresses_;
  IndexStatus status_;
  int status_record_ = 0;
  uint64_t top_ = 0;
};

/// Whether index values can send two of its rows to one place.
bool may_collide(const Footprint& footprint);
/// Such as "4 bytes at src+12 (0x10ffffff0c)".
std::string describe_bytes(const Region& region, uint64_t address, int bytes);

}  // namespace ptxdma::emulator
