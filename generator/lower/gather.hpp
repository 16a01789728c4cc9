#pragma once

#include <map>
#include <vector>

#include "lower/builder.hpp"

namespace ptxdma::lower {

/// Reads scattered pieces of shared memory into packed words, with the fewest and widest loads that the
/// addresses' alignment allows. Pieces of different words share a load, which is how blocks get turned in
/// registers; the `prmt` network follows from where each byte lands.
class Gatherer {
 public:
  Gatherer(Builder& builder, int piece_bytes) : builder_(builder), piece_bytes_(piece_bytes) {}

  /// Call for every piece before the first `read`.
  void expect(const Value& piece);
  Words read(const std::vector<Value>& pieces);

 private:
  struct Byte {
    ptx::Reg word;
    int index = 0;
  };
  /// The bytes wanted from one aligned block, and its registers once loaded.
  struct Block {
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    Words data;
  };

  bool needs_shift(const Value& piece) const;
  Block& block_of(const Value& base, int64_t offset);
  Byte byte_at(const Value& base, int64_t offset);
  void read_shifted(const Value& piece, std::vector<Byte>& bytes);
  ptx::Reg pack(std::vector<Byte> bytes);

  Builder& builder_;
  int piece_bytes_;
  std::map<Value, std::map<int64_t, Block>> blocks_;
};

}  // namespace ptxdma::lower
