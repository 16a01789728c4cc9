#include "lower/gather.hpp"

#include <algorithm>

#include "arithmetic.hpp"
#include "lower/sweep.hpp"

namespace ptxdma::lower {

using ptx::Op;
using ptx::Reg;
using ptx::Space;
using ptx::Type;

bool Gatherer::needs_shift(const Value& piece) const {
  return piece_bytes_ >= 4 && piece_bytes_ / builder_.alignment(piece.variable_part(), 4) > piece_bytes_ / 4 + 1;
}

Gatherer::Block& Gatherer::block_of(const Value& base, int64_t offset) {
  return blocks_[base][floor_div(offset, builder_.alignment(base, kVector))];
}

void Gatherer::expect(const Value& piece) {
  if (needs_shift(piece)) return;
  const Value base = piece.variable_part();
  for (int64_t offset = piece.constant(); offset < piece.constant() + piece_bytes_; ++offset) {
    Block& block = block_of(base, offset);
    block.first = std::min(block.first, offset);
    block.last = std::max(block.last, offset);
  }
}

Gatherer::Byte Gatherer::byte_at(const Value& base, int64_t offset) {
  Block& block = block_of(base, offset);
  if (block.data.empty()) {
    int width = 1;
    while (floor_div(block.first, width) != floor_div(block.last, width)) width *= 2;
    block.first = round_down(block.first, width);
    block.data = registers_for(builder_, width, "piece");
    builder_.emit(ptx::Load{block.data, builder_.address(Space::shared, base + block.first), width});
  }
  return {block.data[(offset - block.first) / 4], static_cast<int>((offset - block.first) % 4)};
}

void Gatherer::read_shifted(const Value& piece, std::vector<Byte>& bytes) {
  const Value shift = builder_.remainder(piece, 4);
  const Words words = registers_for(builder_, piece_bytes_ + 4, "piece");
  for (int64_t k = 0; k < std::ssize(words); ++k) {
    builder_.emit(ptx::Load{{words[k]}, builder_.address(Space::shared, piece - shift + 4 * k), 4});
  }
  const ptx::Operand bits = builder_.operand(shift * 8, Type::b32);
  for (size_t k = 0; k + 1 < words.size(); ++k) {
    const Reg word = builder_.compute(Op::funnel, Type::b32, words[k], words[k + 1], bits);
    for (int index = 0; index < 4; ++index) bytes.push_back({word, index});
  }
}

Reg Gatherer::pack(std::vector<Byte> bytes) {
  const auto selector = [](const std::vector<Byte>& parts, Reg low) {
    int64_t nibbles = 0;
    for (size_t k = 0; k < parts.size(); ++k)
      nibbles |= int64_t{parts[k].index + (parts[k].word == low ? 0 : 4)} << (4 * k);
    return nibbles;
  };
  Words sources;
  for (const Byte& byte : bytes) {
    if (!std::ranges::contains(sources, byte.word)) sources.push_back(byte.word);
  }
  if (sources.size() <= 2) {
    const int64_t nibbles = selector(bytes, sources.front());
    const bool in_place = nibbles == (0x3210 & ((1 << (4 * bytes.size())) - 1));
    return in_place ? sources.front() : builder_.compute(Op::prmt, Type::b32, sources.front(), sources.back(), nibbles);
  }
  // Join one half first. It takes the neighbouring bytes along, which the next word of a turned block wants.
  const size_t half = bytes[0].word != bytes[1].word ? 0 : 2;
  const Byte a = bytes[half];
  const Byte b = bytes[half + 1];
  const std::vector<Byte> pairs{
      {a.word, a.index & 2}, {b.word, b.index & 2}, {a.word, a.index | 1}, {b.word, b.index | 1}};
  const Reg joined = builder_.compute(Op::prmt, Type::b32, a.word, b.word, selector(pairs, a.word));
  bytes[half] = {joined, a.index % 2 * 2};
  bytes[half + 1] = {joined, b.index % 2 * 2 + 1};
  return pack(std::move(bytes));
}

Words Gatherer::read(const std::vector<Value>& pieces) {
  std::vector<Byte> bytes;
  for (const Value& piece : pieces) {
    if (needs_shift(piece)) {
      read_shifted(piece, bytes);
      continue;
    }
    const Value base = piece.variable_part();
    for (int k = 0; k < piece_bytes_; ++k) bytes.push_back(byte_at(base, piece.constant() + k));
  }
  Words words;
  for (int64_t k = 0; k < std::ssize(bytes); k += 4) {
    words.push_back(pack({bytes.begin() + k, bytes.begin() + std::min(k + 4, std::ssize(bytes))}));
    builder_.name(words.back(), "word");
  }
  return words;
}

}  // namespace ptxdma::lower
