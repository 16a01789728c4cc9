#include "support/random_spec.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "ptxdma/polynomial.hpp"

namespace ptxdma::testing {
namespace {

using nlohmann::json;
using Shape = std::vector<Polynomial>;

json to_json(const Polynomial& value) { return value.constant() ? json(*value.constant()) : json(value.str()); }

json to_json(const Shape& values) {
  json list = json::array();
  for (const Polynomial& value : values) list.push_back(to_json(value));
  return list;
}

int64_t next_prime(int64_t number) {
  for (int64_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return next_prime(number + 1);
  }
  return number;
}

class SpecMaker {
 public:
  SpecMaker(uint64_t seed, const RandomSpecOptions& options) : engine_(seed), options_(options) {}

  json spec() {
    json result{{"name", "random"}};
    const int64_t transfers = untimed_feature(10) ? between(2, 3) : 1;
    for (int number = 0; number < transfers; ++number) result["transfers"].push_back(transfer(number));
    if (!sizes_.empty()) result["sizes"] = sizes_;
    if (options_.random_schedule) result["schedule"] = schedule();
    return result;
  }

 private:
  // The standard distributions differ between libraries, and a seed must mean the same everywhere.
  int64_t between(int64_t low, int64_t high) { return low + static_cast<int64_t>(engine_() % (high - low + 1)); }
  bool chance(int percent) { return between(0, 99) < percent; }
  bool feature(int percent) { return options_.all_features && chance(percent); }
  bool untimed_feature(int percent) { return !options_.for_timing && feature(percent); }
  template <class T>
  T one_of(std::initializer_list<T> values) {
    return values.begin()[between(0, std::ssize(values) - 1)];
  }

  /// Some axes are tiny, and the others share the bytes by doubling in turns, some to powers of two.
  std::vector<int64_t> extents(int element) {
    const int rank = one_of({1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8});
    for (;;) {
      std::vector<int64_t> shape(rank);
      std::vector<int> growing{static_cast<int>(between(0, rank - 1))};
      int64_t bytes = element;
      for (int k = 0; k < rank; ++k) {
        shape[k] = chance(35) ? one_of({1, 2, 4}) : between(1, rank > 4 ? 5 : 8);
        bytes *= shape[k];
        if (chance(70)) growing.insert(growing.end(), between(1, 3), k);
      }
      const std::vector<int64_t> seeds = shape;
      const int64_t wanted = std::max(options_.least_bytes, options_.most_bytes >> between(1, 7));
      for (; bytes < wanted; bytes *= 2) shape[growing[between(0, std::ssize(growing) - 1)]] *= 2;
      for (int k = 0; k < rank; ++k) {
        bytes /= shape[k];
        if (shape[k] > seeds[k] && chance(65)) shape[k] += between(-shape[k] / 4, shape[k] / 2);
        if (options_.for_timing && chance(20)) shape[k] = next_prime(shape[k]);
        bytes *= shape[k];
      }
      if (bytes >= options_.least_bytes && bytes <= options_.most_bytes) return shape;
    }
  }

  Polynomial as_size(int64_t extent) {
    const std::string name = fmt::format("n{}", sizes_.size());
    sizes_[name] = chance(50) ? json(extent) : json{{"typical", extent}, {"max", extent + 1000}};
    return Polynomial::size(name);
  }

  json halo(size_t rank, const std::string& dtype) {
    json result{{"boundary", one_of({"constant", "constant", "edge", "reflect", "symmetric", "wrap", "memory"})}};
    for (size_t k = 0; k < rank; ++k) {
      const bool padded = between(1, static_cast<int64_t>(rank)) <= 2;
      const int64_t before = padded ? one_of({0, 1, 1, 2, 3, 9}) : 0;
      result["radius"].push_back({before, !padded || chance(50) ? before : one_of({0, 1, 4})});
    }
    if (result["boundary"] == "constant" && chance(70))
      result["value"] = dtype == "c128" ? json("0x123456789abcdef00fedcba987654321") : json(between(1, 99));
    if (untimed_feature(15)) result["corners"] = false;
    if (untimed_feature(15)) result["interior"] = false;
    return result;
  }

  /// A box in a larger array, spelled with strides. `margin` cells surround it on every axis.
  json view(const std::string& buffer, const Shape& shape, bool is_source, int64_t margin) {
    const bool sliced = chance(50);
    Shape strides(shape.size());
    Polynomial stride = 1;
    Polynomial offset = chance(20) ? between(1, 40) : 0;
    for (size_t k = shape.size(); k-- > 0;) {
      const int64_t step =
          sliced && between(1, std::ssize(shape) + 2) == 1 ? one_of({2, -1, -1, 3, is_source ? 0 : -2}) : 1;
      const int64_t reach = margin * std::abs(step);
      const int64_t before = reach + (sliced && chance(25) ? between(1, 3) : 0);
      strides[k] = stride * step;
      offset = offset + stride * (step < 0 ? shape[k] * -step + before : before);
      stride = stride * (shape[k] * std::max<int64_t>(std::abs(step), 1) + before + reach + (step < 0 ? 1 : 0) +
                         (sliced && chance(25) ? between(1, 5) : 0));
    }
    return {{"buffer", buffer}, {"strides", to_json(strides)}, {"offset", to_json(offset)}};
  }

  /// Makes the axis as long as the array that the indices choose from.
  json index(const std::string& buffer, int axis, Shape& shape, bool is_source) {
    json result{{"buffer", buffer}, {"dtype", one_of({"i32", "u32", "i64"})}, {"axis", axis}};
    shape[axis] = shape[axis] + between(1, 9);
    if (chance(25)) {
      const int64_t block = one_of({2, 3, 16});
      result["block"] = block;
      result["start"] = between(0, 5);
      shape[axis] = shape[axis] + 2 * block + 5;
    }
    if (chance(20)) result.update({{"offset", between(0, 3)}, {"stride", between(1, 3)}});
    result["extent"] = to_json(shape[axis]);
    result["out_of_range"] = one_of({"error", "skip", is_source ? "zero" : "error"});
    return result;
  }

  json transfer(int number) {
    const auto [dtype, element] = one_of<std::pair<std::string, int>>(
        {{"u8", 1}, {"u8", 1}, {"f16", 2}, {"i16", 2}, {"f32", 4}, {"u32", 4}, {"f64", 8}, {"c128", 16}});
    const bool sized = untimed_feature(25);
    Shape shape;
    for (const int64_t extent : extents(element))
      shape.push_back(sized && sizes_.size() < 3 && chance(50) ? as_size(extent) : extent);
    const auto rank = std::ssize(shape);
    json result{{"dtype", dtype}, {"shape", to_json(shape)}};

    std::vector<int> permute(rank);
    std::iota(permute.begin(), permute.end(), 0);
    for (int64_t k = chance(60) ? rank - 1 : 0; k > 0; --k) std::swap(permute[k], permute[between(0, k)]);
    result["permute"] = permute;

    json padding = feature(30) ? halo(rank, dtype) : json();
    const bool in_memory = !padding.is_null() && padding["boundary"] == "memory" && rank <= 3;
    if (!padding.is_null() && padding["boundary"] == "memory" && !in_memory) padding["boundary"] = "edge";
    Shape src_shape = shape;
    json src_index;
    if (feature(25)) {
      const auto axis = static_cast<int>(between(0, rank - 1));
      src_index = index(fmt::format("src_ids{}", number), axis, src_shape, true);
      if (!padding.is_null() && (in_memory || src_index["out_of_range"] == "skip")) padding["radius"][axis] = {0, 0};
    }
    result["src"] = view(fmt::format("src{}", number), src_shape, true, in_memory ? 9 : 0);
    if (!src_index.is_null()) result["src"]["index"] = src_index;
    if (!padding.is_null()) result["halo"] = padding;

    Shape dst_shape;
    for (const int axis : permute) {
      const auto radius = [&](int side) {
        return padding.is_null() ? 0 : padding["radius"][axis][side].get<int64_t>();
      };
      dst_shape.push_back(shape[axis] + radius(0) + radius(1));
    }
    const json dst_index =
        feature(20) ? index(fmt::format("dst_ids{}", number), static_cast<int>(between(0, rank - 1)), dst_shape, false)
                    : json();
    result["dst"] = view(fmt::format("dst{}", number), dst_shape, false, 0);
    if (!dst_index.is_null()) result["dst"]["index"] = dst_index;
    return result;
  }

  json schedule() {
    json result{{"specialized", chance(50)}};
    if (chance(50))
      result.update({{"dma_warps", one_of({1, 2, 3, 4})}, {"bytes_per_thread", one_of({16, 32, 48, 128})}});
    if (result["specialized"] == true && chance(30)) result["consumer_warps"] = one_of({1, 2, 5});
    if (chance(40)) result.update({{"stages", between(1, 3)}, {"tiles_per_block", between(1, 5)}});
    return result;
  }

  std::mt19937_64 engine_;
  RandomSpecOptions options_;
  json sizes_ = json::object();
};

}  // namespace

std::string random_spec(uint64_t seed, const RandomSpecOptions& options) {
  return SpecMaker(seed, options).spec().dump();
}

}  // namespace ptxdma::testing
