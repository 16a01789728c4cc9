#include "limit_variants.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>

#include "arithmetic.hpp"
#include "spec/bound_transfer.hpp"

namespace ptxdma::limits {
namespace {

constexpr double kMostAccesses = 1 << 30;

Divisor divisor_of(int64_t value) {
  const uint32_t shift = std::bit_width(static_cast<uint64_t>(value - 1));
  const uint64_t magic = (((uint64_t{1} << shift) - value) << 32) / value + 1;
  return {static_cast<uint32_t>(value), static_cast<uint32_t>(magic), shift};
}

/// The most aligned units that one stretch touches.
int64_t units_covering(const plan::Pattern& pattern, int unit) {
  const int grain = pattern.stride_grain(unit);
  return ceil_div(unit - grain + pattern.start % grain + pattern.stretch, unit);
}

}  // namespace

std::string Variant::str() const {
  constexpr std::array kHints{"", " L2::64B", " L2::128B", " no_allocate", " evict_first"};
  constexpr std::array kPrefetches{"", " prefetch", " prefetch-atoms"};
  return fmt::format("{}x{}{}{}{}{}{}", threads, accesses_per_thread, kHints.at(static_cast<int>(load_hint)),
                     kPrefetches.at(static_cast<int>(prefetch)),
                     prefetch_lead > 0 ? fmt::format("+{}", prefetch_lead) : "", narrow_stores ? " narrow" : "",
                     streaming_stores ? " st.cs" : "");
}

LimitKernels::LimitKernels(const cli::Job& job, const std::vector<DevicePointer>& pointers)
    : job_(job), pointers_(pointers) {
  const plan::Accesses accesses = plan::accesses_of(job.spec, job.sizes);
  if (accesses.reads.size() != 1 || accesses.writes.size() != 1)
    throw InputError("a limit kernel reads one view and writes one; time the transfers separately");
  read_ = plan::bridged(accesses.reads.front(), kSector);
  written_ = accesses.writes.front();
  write_grain_ = grain_of(written_.start | written_.stretch, written_.stride_grain(kDramAtom));
}

uint64_t LimitKernels::pointer(const std::string& buffer) const {
  return pointers_[buffer_place(job_.spec.signature, buffer)].address;
}

Walk LimitKernels::walk(const plan::Pattern& pattern, int width, int64_t slots) const {
  const double accesses = pattern.stretches() * static_cast<double>(slots);
  if (accesses > kMostAccesses || pattern.loops.size() > kMostLoops)
    throw InputError(fmt::format("'{}' is too large for a limit kernel; use fewer bytes or axes", pattern.buffer));
  Walk walk{.start = pointer(pattern.buffer) + pattern.start,
            .stretch = static_cast<uint64_t>(pattern.stretch),
            .width = static_cast<uint32_t>(width),
            .slots = divisor_of(slots),
            .accesses = static_cast<uint32_t>(accesses)};
  for (const plan::Pattern::Loop& loop : pattern.loops) {
    if (const Index* index = loop.index) {
      const BoundIndex bound(*index, job_.sizes, {});
      walk.indexed_loop = walk.loops;
      walk.table = pointer(index->buffer) + bound.entry(0) * bytes_of(index->dtype);
      walk.table_stride = index->stride.evaluate(job_.sizes) * bytes_of(index->dtype);
    }
    walk.counts[walk.loops] = divisor_of(loop.count);
    walk.strides[walk.loops++] = loop.stride;
  }
  return walk;
}

LimitKernel LimitKernels::kernel(const Variant& variant) const {
  LimitKernel kernel{.loads = walk(read_, kVector, units_covering(read_, kVector)),
                     .prefetch_unit = static_cast<uint32_t>(variant.prefetch == Prefetch::atoms ? kDramAtom : kSector),
                     .prefetch_lead = static_cast<uint32_t>(variant.prefetch_lead),
                     .load_hint = variant.load_hint,
                     .streaming_stores = variant.streaming_stores,
                     .threads = static_cast<uint32_t>(variant.threads)};
  const int piece = std::min(write_grain_, kVector);
  if (variant.narrow_stores || written_.stretch < kSector) {
    kernel.pieces = walk(written_, piece, written_.stretch / piece);
  } else {
    kernel.sectors = walk(written_, kVector, written_.stretch / kSector * (kSector / kVector));
    if (writes_parts_of(kSector)) kernel.pieces = walk(written_, piece, 2 * kSector / piece);
  }
  if (variant.prefetch != Prefetch::none) {
    const plan::Pattern cover = plan::bridged(written_, kSector);
    kernel.prefetch_ends = written_.stretch >= kSector;
    kernel.prefetches =
        kernel.prefetch_ends ? walk(written_, kSector, 2) : walk(cover, kSector, units_covering(cover, kSector));
  }

  const plan::Pattern stored = plan::bridged(written_, kVector);
  const double accesses =
      std::max<double>(kernel.loads.accesses, stored.stretches() * ceil_div(stored.stretch, kVector));
  kernel.blocks = ceil_div(static_cast<int64_t>(accesses), variant.threads * variant.accesses_per_thread);
  for (Walk* walk : {&kernel.loads, &kernel.prefetches, &kernel.sectors, &kernel.pieces})
    walk->warps_per_block = ceil_div(ceil_div(walk->accesses, kWarp) << 24, kernel.blocks);
  return kernel;
}

}  // namespace ptxdma::limits
