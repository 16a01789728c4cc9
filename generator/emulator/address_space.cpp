#include "emulator/address_space.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ptxdma/arguments.hpp"

namespace ptxdma::emulator {
namespace {

constexpr uint64_t kGap = uint64_t{1} << 40;
constexpr int kPointerAlignment = 256;
/// Not the first, so that a kernel which forgets to pick its record is caught.
constexpr int kChosenStatusRecord = 3;

}  // namespace

AddressSpace::AddressSpace(const ptx::Program& program, const Signature& signature, const SizeValues& sizes,
                           std::span<const BufferContents> buffers, bool has_status_record) {
  for (size_t index = 0; index < buffers.size(); ++index) add_buffer(signature, index, sizes, buffers[index]);
  const bool reports = has_status_record && std::ranges::any_of(program.globals, &ptx::Global::is_status_pointer);
  const uint64_t status_pointer = reports ? add_status_records() : 0;
  for (const ptx::Global& global : program.globals) add_global(global, status_pointer);

  for (std::vector<Range>& ranges : allowed_) {
    std::ranges::sort(ranges, {}, &Range::begin);
    std::vector<Range> merged;
    for (const Range& range : ranges) {
      if (!merged.empty() && range.begin <= merged.back().end) {
        merged.back().end = std::max(merged.back().end, range.end);
      } else {
        merged.push_back(range);
      }
    }
    ranges = std::move(merged);
  }
}

uint64_t AddressSpace::reserve(uint64_t bytes) {
  // Just below a multiple of 2^32, so that even a small case needs the carry into an address's high word.
  const uint64_t address = (top_ / kGap + 2) * kGap - kPointerAlignment;
  top_ = address + kPointerAlignment + bytes;
  return address;
}

void AddressSpace::allow(Intent intent, const Region& region, uint64_t begin, uint64_t end) {
  allowed_[static_cast<size_t>(intent)].push_back({region.address + begin, region.address + end, &region});
}

void AddressSpace::add_buffer(const Signature& signature, size_t index, const SizeValues& sizes,
                              const BufferContents& contents) {
  const std::string& name = signature.buffers[index].name;
  const auto needed = static_cast<uint64_t>(bytes_needed(signature, name, sizes));
  const uint64_t address = reserve(needed) + static_cast<unsigned>(contents.misalignment) % kPointerAlignment;
  Region& region = regions_.emplace_back(
      Region{Region::Kind::buffer, name, address, contents.bytes.data(), contents.made_up.value_or(MadeUpValues{})});
  for (const Footprint& footprint : signature.footprints) {
    if (footprint.buffer != name) continue;
    const ByteSpan span = span_of(footprint, sizes);
    if (span.empty()) continue;
    allow(footprint.written ? Intent::store : Intent::load, region, span.begin, span.end);
    allow(Intent::prefetch, region, span.begin, span.end);
    region.rows_may_collide |= may_collide(footprint);
  }
}

uint64_t AddressSpace::add_status_records() {
  const uint64_t records = reserve(kStatusRecords * sizeof(IndexStatus));
  status_record_ = kChosenStatusRecord;
  const Region& region = regions_.emplace_back(Region{Region::Kind::status, "the status record",
                                                      records + status_record_ * sizeof(IndexStatus),
                                                      reinterpret_cast<std::byte*>(&status_)});
  allow(Intent::load, region, 0, sizeof(IndexStatus));
  allow(Intent::store, region, 0, sizeof(IndexStatus));
  return records;
}

void AddressSpace::add_global(const ptx::Global& global, uint64_t status_pointer) {
  std::vector<uint32_t>& words = global_words_.emplace_back(global.words);
  if (global.is_status_pointer) {
    words = {static_cast<uint32_t>(status_pointer), static_cast<uint32_t>(status_pointer >> 32)};
  }
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(words));
  const Region& region =
      regions_.emplace_back(Region{Region::Kind::global, global.name, reserve(bytes.size()), bytes.data()});
  allow(Intent::load, region, 0, bytes.size());
  global_addresses_.push_back(region.address);
}

Lanes<const Region*> AddressSpace::resolve(const WarpAccess& access, Intent intent) const {
  const std::vector<Range>& ranges = allowed_[static_cast<size_t>(intent)];
  Lanes<const Region*> regions;
  Range current{};
  for_each_bit(access.lanes, [&](int lane) {
    const uint64_t address = access.addresses[lane];
    if (!current.covers(address, access.bytes)) {
      const auto found = std::ranges::upper_bound(ranges, address, {}, &Range::end);
      if (found == ranges.end() || !found->covers(address, access.bytes)) {
        throw Violation{FaultKind::stray_access, explain_stray(address, access.bytes, intent), lane};
      }
      current = *found;
    }
    regions[lane] = current.region;
  });
  return regions;
}

std::string AddressSpace::explain_stray(uint64_t address, int bytes, Intent intent) const {
  constexpr std::array kVerbs{"load", "store", "prefetch"};
  const auto index = static_cast<size_t>(intent);
  const auto above = std::ranges::find_if(regions_, [&](const Region& r) { return r.address - kGap / 2 > address; });
  if (above == regions_.begin() || address > top_ + kGap / 2) {
    return fmt::format("{} of {} bytes at {:#x}, which is near no buffer", kVerbs[index], bytes, address);
  }
  const Region& nearest = *std::prev(above);
  std::string spans;
  for (const Range& range : allowed_[index]) {
    if (range.region != &nearest) continue;
    spans += fmt::format("{}[{}, {})", spans.empty() ? "bytes " : ", ", range.begin - nearest.address,
                         range.end - nearest.address);
  }
  return fmt::format("{} of {}, where the kernel may {} {}", kVerbs[index], describe_bytes(nearest, address, bytes),
                     kVerbs[index], spans.empty() ? "nothing" : spans);
}

bool may_collide(const Footprint& footprint) {
  return footprint.written && std::ranges::any_of(footprint.axes, &Footprint::Axis::indexed);
}

std::string describe_bytes(const Region& region, uint64_t address, int bytes) {
  return fmt::format("{} byte{} at {}{:+} ({:#x})", bytes, bytes == 1 ? "" : "s", region.name,
                     static_cast<int64_t>(address - region.address), address);
}

}  // namespace ptxdma::emulator
