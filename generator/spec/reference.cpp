#include "spec/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "ptxdma/errors.hpp"
#include "spec/bound_transfer.hpp"

namespace ptxdma {
namespace {

constexpr size_t kMostDifferences = 8;

using Run = BoundTransfer::Run;

template <int kBytes>
void copy_elements(const Run& run, std::byte* buffer) {
  const auto [source, source_stride, destination, destination_stride, count] = run;
  if (source_stride == kBytes && destination_stride == kBytes) {
    std::memcpy(buffer + destination, source, count * kBytes);
    return;
  }
  for (int64_t k = 0; k < count; ++k) {
    std::memcpy(buffer + destination + k * destination_stride, source + k * source_stride, kBytes);
  }
}

void copy_run(const Run& run, int element_bytes, std::byte* buffer) {
  switch (element_bytes) {
    case 1:
      return copy_elements<1>(run, buffer);
    case 2:
      return copy_elements<2>(run, buffer);
    case 4:
      return copy_elements<4>(run, buffer);
    case 8:
      return copy_elements<8>(run, buffer);
    case 16:
      return copy_elements<16>(run, buffer);
    default:
      throw InternalError(fmt::format("no dtype has {} bytes", element_bytes));
  }
}

/// The first place from `from` on where the two differ, or their size.
size_t next_difference(std::span<const std::byte> a, std::span<const std::byte> b, size_t from) {
  constexpr size_t kPage = 4096;
  while (from + kPage <= a.size() && a[from] == b[from] && std::memcmp(&a[from], &b[from], kPage) == 0) from += kPage;
  while (from < a.size() && a[from] == b[from]) ++from;
  return from;
}

class Comparison {
 public:
  Comparison(const Spec& spec, const SizeValues& sizes, const HostBuffers& before, const HostBuffers& after)
      : spec_(spec),
        sizes_(sizes),
        before_(before),
        after_(after),
        results_(before.size()),
        grain_(std::ranges::min_element(spec.transfers, {}, &Transfer::element_bytes)->element_bytes) {
    for (size_t buffer = 0; buffer < before.size(); ++buffer) {
      if (spec.signature.buffers[buffer].written) results_[buffer].assign(before[buffer].begin(), before[buffer].end());
    }
    for_each_run([&](size_t buffer, int bytes, const Run& run) { copy_run(run, bytes, results_[buffer].data()); });
  }

  void compare_values(std::vector<std::string>& differences) {
    for (size_t buffer = 0; buffer < after_.size(); ++buffer) {
      const std::span<const std::byte> got = after_[buffer];
      const std::span<const std::byte> wanted = expected(buffer);
      for (size_t at = next_difference(got, wanted, 0); at < got.size(); at = next_difference(got, wanted, at + 1)) {
        if (differences.size() == kMostDifferences) return;
        if (collision_explains(buffer, at - at % grain_)) continue;
        differences.push_back(fmt::format("byte {} of '{}' is {:#04x} but should be {:#04x}; it started as {:#04x}", at,
                                          spec_.signature.buffers[buffer].name, std::to_integer<int>(got[at]),
                                          std::to_integer<int>(wanted[at]), std::to_integer<int>(before_[buffer][at])));
      }
    }
  }

  void compare_masks(const WrittenMasks& written, std::vector<std::string>& differences) const {
    WrittenMasks wanted;
    for (const std::vector<std::byte>& result : results_) wanted.emplace_back(result.size());
    for_each_run([&](size_t buffer, int bytes, const Run& run) {
      for (int64_t k = 0; k < run.count; ++k) {
        std::fill_n(wanted[buffer].begin() + run.destination + k * run.destination_stride, bytes, true);
      }
    });
    const auto marked = [](const std::vector<bool>& mask, size_t at) { return at < mask.size() && mask[at]; };
    for (size_t buffer = 0; buffer < wanted.size(); ++buffer) {
      const std::vector<bool>& got = written.at(buffer);
      for (size_t at = 0; at < std::max(got.size(), wanted[buffer].size()); ++at) {
        if (marked(got, at) == marked(wanted[buffer], at)) continue;
        if (differences.size() == kMostDifferences) return;
        differences.push_back(
            fmt::format("byte {} of '{}' {}", at, spec_.signature.buffers[buffer].name,
                        marked(got, at) ? "was written but is outside the destination" : "was never written"));
      }
    }
  }

 private:
  /// One grain's move. Both ends are addresses in `before_`, unless the source is a constant.
  struct Move {
    const std::byte* to = nullptr;
    const std::byte* from = nullptr;
  };

  template <typename Visitor>
  void for_each_run(Visitor visit) const {
    for (const Transfer& transfer : spec_.transfers) {
      const size_t buffer = buffer_place(spec_.signature, transfer.dst.buffer);
      BoundTransfer(transfer, spec_.signature, sizes_, before_).for_each_run([&](const Run& run) {
        visit(buffer, transfer.element_bytes, run);
      });
    }
  }

  std::span<const std::byte> expected(size_t buffer) const {
    if (spec_.signature.buffers[buffer].written) return results_[buffer];
    return before_[buffer];
  }

  /// The moves into grains that came out differently, or that another move may have read; sorted by target.
  std::vector<Move> racing_moves() const {
    std::vector<Move> moves;
    if (audit_indices(spec_, sizes_, before_).collisions.empty()) return moves;
    for_each_run([&](size_t buffer, int bytes, const Run& run) {
      for (int64_t k = 0; k < run.count; ++k) {
        for (int part = 0; part < bytes; part += grain_) {
          const int64_t at = run.destination + k * run.destination_stride + part;
          if (spec_.signature.buffers[buffer].read ||
              std::memcmp(&after_[buffer][at], &results_[buffer][at], grain_) != 0) {
            moves.push_back({&before_[buffer][at], run.source + k * run.source_stride + part});
          }
        }
      }
    });
    std::ranges::sort(moves, {}, &Move::to);
    return moves;
  }

  /// Whether some chain of moves, in some order, leaves in this grain what it holds.
  bool collision_explains(size_t buffer, size_t at) {
    if (!racing_moves_) racing_moves_ = racing_moves();
    std::vector<const std::byte*> pending{&before_[buffer][at]};
    std::unordered_set<const std::byte*> seen;
    while (!pending.empty()) {
      const auto moves = std::ranges::equal_range(*racing_moves_, pending.back(), {}, &Move::to);
      pending.pop_back();
      for (const Move& move : moves) {
        if (std::memcmp(move.from, &after_[buffer][at], grain_) == 0) return true;
        if (seen.insert(move.from).second) pending.push_back(move.from);
      }
    }
    return false;
  }

  const Spec& spec_;
  const SizeValues& sizes_;
  const HostBuffers& before_;
  const HostBuffers& after_;
  /// Of the written buffers, with all reads ahead of all writes.
  std::vector<std::vector<std::byte>> results_;
  /// The narrowest element: the unit in which colliding values may mix.
  int grain_;
  std::optional<std::vector<Move>> racing_moves_;
};

}  // namespace

std::vector<std::string> compare_with_reference(const Spec& spec, const SizeValues& sizes, const HostBuffers& before,
                                                const HostBuffers& after, const WrittenMasks* written) {
  check_buffers(spec.signature, sizes, before);
  if (!std::ranges::equal(before, after, {}, std::ranges::size, std::ranges::size)) {
    throw InternalError("the buffers before and after a run differ in number or length");
  }
  Comparison comparison(spec, sizes, before, after);
  std::vector<std::string> differences;
  comparison.compare_values(differences);
  if (written != nullptr) comparison.compare_masks(*written, differences);
  return differences;
}

}  // namespace ptxdma
