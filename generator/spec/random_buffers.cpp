#include <algorithm>
#include <cstring>
#include <map>
#include <random>
#include <unordered_map>

#include "ptxdma/arguments.hpp"
#include "spec/bound_transfer.hpp"
#include "spec/reference.hpp"

namespace ptxdma {
namespace {

/// The numbers below a limit, shuffled as they are dealt, in memory proportional to the number dealt.
class Deck {
 public:
  explicit Deck(int64_t cards) : left_(cards) {}

  int64_t left() const { return left_; }
  /// A card that stays in the deck.
  int64_t peek(std::mt19937_64& random) const { return card_at(any_place(random)); }
  int64_t deal(std::mt19937_64& random) {
    const int64_t place = any_place(random);
    const int64_t card = card_at(place);
    moved_[place] = card_at(--left_);
    return card;
  }

 private:
  int64_t any_place(std::mt19937_64& random) const { return static_cast<int64_t>(random() % left_); }
  int64_t card_at(int64_t place) const {
    const auto moved = moved_.find(place);
    return moved == moved_.end() ? place : moved->second;
  }

  int64_t left_;
  std::unordered_map<int64_t, int64_t> moved_;
};

/// The entries of a table that one index reads: `count` of them, from `low` up by `stride`.
struct TableUse {
  const View* view = nullptr;
  bool written = false;
  int64_t low = 0;
  int64_t stride = 1;
  int64_t count = 0;
  /// Values below this are in range.
  int64_t limit = 1;

  const Index& index() const { return *view->index; }
  bool reads(int64_t entry) const {
    return entry >= low && (entry - low) % stride == 0 && (entry - low) / stride < count;
  }
};

TableUse table_use(const View& view, bool written, const BoundIndex& index, int64_t positions,
                   const SizeValues& sizes) {
  const int64_t first = index.entry(0);
  const int64_t last = index.entry(positions - 1);
  const int64_t stride = std::max<int64_t>(std::abs(index.spec().stride.evaluate(sizes)), 1);
  const int64_t values = index.spec().dtype == IndexType::i64
                             ? kLargestValue
                             : int64_t{1} << (index.spec().dtype == IndexType::u32 ? 32 : 31);
  return {&view,
          written,
          std::min(first, last),
          stride,
          std::abs(last - first) / stride + 1,
          std::clamp<int64_t>(index.extent() / index.spec().block, 1, values)};
}

/// Scatters come first, so that they get distinct rows and gathers can avoid them.
std::vector<TableUse> table_uses(const Spec& spec, const SizeValues& sizes, const HostBuffers& buffers) {
  std::vector<TableUse> uses;
  for (const Transfer& transfer : spec.transfers) {
    const BoundTransfer bound(transfer, spec.signature, sizes, buffers);
    if (bound.empty()) continue;
    if (const auto& gather = bound.gather()) {
      uses.push_back(table_use(transfer.src, false, gather->index,
                               transfer.shape[transfer.src.index->axis].evaluate(sizes), sizes));
    }
    if (const auto& scatter = bound.scatter()) {
      uses.push_back(table_use(transfer.dst, true, scatter->index, bound.padded_extent(scatter->axis), sizes));
    }
  }
  std::ranges::stable_partition(uses, &TableUse::written);
  return uses;
}

void fill_tables(const Spec& spec, const SizeValues& sizes, const HostBuffers& buffers, std::mt19937_64& random) {
  const std::vector<TableUse> uses = table_uses(spec, sizes, buffers);
  std::map<std::pair<std::string_view, int64_t>, Deck> decks;
  for (const TableUse& use : uses) {
    std::vector<const TableUse*> sharers;
    for (const TableUse& other : uses) {
      if (other.index().buffer == use.index().buffer) sharers.push_back(&other);
    }
    const int bytes = bytes_of(use.index().dtype);
    std::byte* table = buffers[buffer_place(spec.signature, use.index().buffer)].data();
    for (int64_t k = 0; k < use.count; ++k) {
      // An entry is filled by the first index that reads it, with a value that suits them all.
      const int64_t entry = use.low + k * use.stride;
      int64_t limit = use.limit;
      bool filled = false;
      for (const TableUse* other : sharers) {
        if (!other->reads(entry)) continue;
        limit = std::min(limit, other->limit);
        filled = filled || other < &use;
      }
      if (filled) continue;
      Deck& deck = decks.try_emplace({use.view->buffer, limit}, limit).first->second;
      if (deck.left() == 0 || (use.written && k == 0 && deck.left() < use.count)) deck = Deck(limit);
      const int64_t value = use.written ? deck.deal(random) : deck.peek(random);
      std::memcpy(table + entry * bytes, &value, bytes);
    }
  }
}

}  // namespace

Buffers random_buffers(const Spec& spec, const SizeValues& sizes, uint64_t seed) {
  std::mt19937_64 random(seed);
  Buffers buffers;
  for (const BufferParam& param : spec.signature.buffers) {
    const size_t length = bytes_needed(spec.signature, param.name, sizes);
    std::vector<std::byte>& bytes = buffers.emplace_back(length + sizeof(uint64_t));
    for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
      const uint64_t word = random();
      std::memcpy(&bytes[at], &word, sizeof word);
    }
    bytes.resize(length);
  }
  fill_tables(spec, sizes, spans_of(buffers), random);
  return buffers;
}

}  // namespace ptxdma
