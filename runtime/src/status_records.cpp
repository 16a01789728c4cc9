#include "status_records.hpp"

#include <algorithm>

#include "driver.hpp"

namespace ptxdma {
namespace {

constexpr int kCommonRecord = 0;

bool is_capturing(StreamHandle stream) {
  int status = 0;
  PTXDMA_CHECK(cuStreamIsCapturing, stream, &status);
  return status != cuda::CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace

StatusRecords::StreamKey::StreamKey(StreamHandle stream)
    : handle(stream == nullptr ? cuda::kLegacyStream : reinterpret_cast<uintptr_t>(stream)),
      thread(handle == cuda::kPerThreadStream ? std::this_thread::get_id() : std::thread::id()) {}

StatusRecords::StatusRecords(const Signature& signature, DevicePointer symbol, int count)
    : signature_(signature),
      records_(count * sizeof(IndexStatus)),
      sizes_(count, std::vector<uint64_t>(signature.sizes.size())) {
  owners_.reserve(count);
  const Stream stream;
  fill_async(stream, records_.pointer(), std::byte{0}, records_.size());
  const uint64_t address = records_.pointer().address;
  upload(stream, symbol, std::as_bytes(std::span(&address, 1)));
}

int StatusRecords::assign(StreamHandle stream, Arguments sizes) {
  const bool captured = is_capturing(stream);
  const StreamKey key(stream);
  const std::lock_guard lock(mutex_);
  int record = kCommonRecord;
  if (!captured) {
    if (const std::optional<int> owned = record_of(key)) {
      record = *owned;
    } else if (owners_.size() + 1 < sizes_.size()) {
      owners_.push_back(key);
      record = static_cast<int>(owners_.size());
    }
  }
  if (record == kCommonRecord) common_in_use_ = true;
  std::ranges::copy(sizes, sizes_[record].begin());
  return record;
}

void StatusRecords::raise(StreamHandle stream) {
  std::unique_lock lock(mutex_);
  const std::optional<int> owned = record_of(StreamKey(stream));
  const bool common_in_use = common_in_use_;
  lock.unlock();

  if (owned) {
    if (const IndexStatus status = read(stream, *owned); status.claimed != 0) clear_and_throw(stream, *owned, status);
  }
  if (common_in_use && read(stream, kCommonRecord).claimed != 0) {
    PTXDMA_CHECK(cuCtxSynchronize);  // A kernel on another stream may still be filling the record in.
    const IndexStatus status = read(stream, kCommonRecord);
    if (status.claimed != 0) clear_and_throw(stream, kCommonRecord, status);
  }
}

std::optional<int> StatusRecords::record_of(const StreamKey& key) const {
  const auto owner = std::ranges::find(owners_, key);
  if (owner == owners_.end()) return std::nullopt;
  return static_cast<int>(owner - owners_.begin()) + 1;
}

DevicePointer StatusRecords::address_of(int record) const { return records_.pointer() + record * sizeof(IndexStatus); }

IndexStatus StatusRecords::read(StreamHandle stream, int record) const {
  IndexStatus status;
  download(stream, std::as_writable_bytes(std::span(&status, 1)), address_of(record));
  return status;
}

void StatusRecords::clear_and_throw(StreamHandle stream, int record, const IndexStatus& status) {
  const IndexStatus clear;
  upload(stream, address_of(record), std::as_bytes(std::span(&clear, 1)));
  const std::lock_guard lock(mutex_);
  std::string message = describe(status, signature_, name_sizes(signature_, sizes_[record]));
  if (!signature_.index_sites[status.site].extent.constant()) message += " (the extent is the latest launch's)";
  throw IndexError(message, status);
}

}  // namespace ptxdma
