#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ptxdma/manifest.hpp"
#include "ptxdma/polynomial.hpp"

namespace ptxdma {

enum class IndexType { i32, u32, i64 };
enum class OutOfRange { error, skip, zero };
enum class Boundary { constant, edge, reflect, symmetric, wrap, memory };
enum class Engine { ldg, cp_async, bulk };
enum class LoadCache { standard, ca, cg, cs, no_allocate, evict_first, evict_last, l2_128, l2_256 };
enum class StoreCache { standard, cg, cs, wt };

constexpr int bytes_of(IndexType type) { return type == IndexType::i64 ? 8 : 4; }

/// With q = start + p, position p addresses row `buffer[offset + q / block * stride] * block + q % block`.
struct Index {
  std::string buffer;
  IndexType dtype = IndexType::i32;
  /// Of the view that it belongs to.
  int axis = 0;
  Polynomial extent;
  Polynomial offset = 0;
  Polynomial stride = 1;
  int64_t block = 1;
  Polynomial start = 0;
  OutOfRange out_of_range = OutOfRange::error;
  /// Its place in Signature::index_sites, under OutOfRange::error.
  int site = 0;
};

/// However the spec spelled a view, it ends as strides and an offset, in elements.
struct View {
  std::string buffer;
  std::vector<Polynomial> strides;
  Polynomial offset;
  std::optional<Index> index;
};

struct Halo {
  struct Radius {
    int64_t before = 0;
    int64_t after = 0;
  };
  /// Per source axis; all zero without a halo.
  std::vector<Radius> radius;
  Boundary boundary = Boundary::constant;
  /// The constant's little-endian bytes, repeated to fill 16.
  std::array<uint8_t, 16> value{};
  bool corners = true;
  bool interior = true;
};

/// dst[dst_ids] = pad(src.take(src_ids), radius, boundary).transpose(permute), with defaults filled in.
struct Transfer {
  std::string dtype;
  int element_bytes = 1;
  std::vector<Polynomial> shape;
  View src;
  /// Its strides are in destination axis order.
  View dst;
  std::vector<int> permute;
  Halo halo;
};

/// What the user fixed; the planner chooses the rest.
struct Schedule {
  std::optional<Engine> engine;
  std::optional<bool> specialized;
  std::optional<int> dma_warps;
  std::optional<int> consumer_warps;
  std::optional<int> bytes_per_thread;
  std::optional<int> stages;
  std::optional<int> tiles_per_block;
  std::optional<int> run_bytes;
  std::optional<int> store_bytes;
  std::optional<LoadCache> load_cache;
  std::optional<StoreCache> store_cache;
};

/// A spec that has passed every check that needs no run-time value.
struct Spec {
  std::string name;
  std::vector<Transfer> transfers;
  Schedule schedule;
  Signature signature;
};

}  // namespace ptxdma
