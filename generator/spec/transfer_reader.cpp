#include "spec/transfer_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "spec/dtypes.hpp"
#include "spec/view_reader.hpp"

namespace ptxdma {
namespace {

constexpr size_t kHighestRank = 32;
constexpr int64_t kLargestRadius = int64_t{1} << 30;

std::vector<Polynomial> read_shape(const Field& field, Scope& scope) {
  const std::vector<Field> items = field.items();
  if (items.empty() || items.size() > kHighestRank) {
    field.refuse(fmt::format("has rank {}; give 1 to {} extents", items.size(), kHighestRank));
  }
  std::vector<Polynomial> shape;
  for (const Field& item : items) shape.push_back(scope.non_negative(item));
  return shape;
}

std::vector<int> read_permutation(const std::optional<Field>& field, size_t rank) {
  std::vector<int> identity(rank);
  std::iota(identity.begin(), identity.end(), 0);
  if (!field) return identity;
  std::vector<int> permute;
  for (const Field& item : field->one_per_axis(rank)) {
    permute.push_back(static_cast<int>(item.integer(0, identity.back())));
  }
  if (!std::ranges::is_permutation(permute, identity)) {
    field->refuse(fmt::format("is not a permutation; list each axis from 0 to {} once", identity.back()));
  }
  return permute;
}

Halo::Radius read_radius(const Field& field) {
  const std::vector<Field> sides = field.is_list() ? field.items() : std::vector{field, field};
  if (sides.size() != 2) field.refuse("is not a radius; write r or [before, after]");
  return {sides[0].integer(0, kLargestRadius), sides[1].integer(0, kLargestRadius)};
}

Halo read_halo(const std::optional<Field>& field, size_t rank, const Dtype& dtype) {
  Halo halo;
  if (!field) {
    halo.radius.resize(rank);
    return halo;
  }
  field->allow_keys({"radius", "boundary", "value", "corners", "interior"});
  for (const Field& item : field->get("radius", "[1, 1]").one_per_axis(rank)) halo.radius.push_back(read_radius(item));
  if (const auto boundary = field->find("boundary")) {
    halo.boundary =
        static_cast<Boundary>(boundary->choice({"constant", "edge", "reflect", "symmetric", "wrap", "memory"}));
  }
  if (const auto value = field->find("value")) {
    if (halo.boundary != Boundary::constant) value->refuse(R"(applies only to the "constant" boundary; remove it)");
    halo.value = read_constant(*value, dtype);
  }
  if (const auto corners = field->find("corners")) halo.corners = corners->boolean();
  if (const auto interior = field->find("interior")) halo.interior = interior->boolean();
  return halo;
}

}  // namespace

void refuse_feed_keys(const Field& object, const Words& keys) {
  for (const std::string_view key : keys) {
    if (const auto field = object.find(key)) {
      field->fail(R"(here this key is for feeds; make "src" or "dst" "shared", or remove it)");
    }
  }
}

Transfer read_cells(const Field& field, Scope& scope) {
  const Dtype dtype = read_dtype(field.get("dtype", R"("f32")"));
  Transfer transfer;
  transfer.dtype = dtype.name;
  transfer.element_bytes = dtype.bytes;
  transfer.shape = read_shape(field.get("shape", "[1024, 768]"), scope);
  transfer.permute = read_permutation(field.find("permute"), transfer.shape.size());
  transfer.halo = read_halo(field.find("halo"), transfer.shape.size(), dtype);
  return transfer;
}

Transfer read_transfer(const Field& field, Scope& scope) {
  refuse_feed_keys(field, {"name", "tile", "pitch", "axes", "schedule", "group_per_stage"});
  field.allow_keys({"description", "dtype", "shape", "src", "dst", "permute", "halo"});
  Transfer transfer = read_cells(field, scope);
  transfer.src = read_source(field.get("src", R"("x")"), transfer, scope);
  transfer.dst = read_destination(field.get("dst", R"("y")"), transfer, scope);
  return transfer;
}

}  // namespace ptxdma
