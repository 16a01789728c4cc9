#include "spec/dtypes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace ptxdma {
namespace {

using Bits = unsigned __int128;
using enum Dtype::Kind;

constexpr Dtype kDtypes[] = {
    {"bool", 1, boolean},         {"u8", 1, unsigned_integer},
    {"i8", 1, signed_integer},    {"f8", 1, opaque},
    {"u16", 2, unsigned_integer}, {"i16", 2, signed_integer},
    {"f16", 2, floating, 5, 10},  {"bf16", 2, floating, 8, 7},
    {"u32", 4, unsigned_integer}, {"i32", 4, signed_integer},
    {"f32", 4, floating, 8, 23},  {"u64", 8, unsigned_integer},
    {"i64", 8, signed_integer},   {"f64", 8, floating, 11, 52},
    {"c64", 8, floating, 8, 23},  {"c128", 16, floating, 11, 52},
};

std::string bits_remedy(const Dtype& dtype) {
  return fmt::format("its bits as \"0x\" and up to {} hexadecimal digits", 2 * dtype.bytes);
}

Bits hexadecimal_bits(const Field& field, const Dtype& dtype) {
  const std::string& text = field.string();
  const auto refuse = [&] {
    field.refuse(fmt::format("is not a value of {}; write a number, or {}", dtype.name, bits_remedy(dtype)));
  };
  if (text.size() < 3 || !(text.starts_with("0x") || text.starts_with("0X"))) refuse();
  Bits bits = 0;
  for (const char& character : std::string_view(text).substr(2)) {
    unsigned digit = 0;
    const bool is_digit = std::from_chars(&character, &character + 1, digit, 16).ec == std::errc{};
    if (!is_digit || bits >> (8 * dtype.bytes - 4) != 0) refuse();
    bits = bits << 4 | digit;
  }
  return bits;
}

Bits integer_bits(const Field& field, const Dtype& dtype) {
  const __int128 count = __int128{1} << (dtype.kind == boolean ? 1 : 8 * dtype.bytes);
  const __int128 min = dtype.kind == signed_integer ? -count / 2 : 0;
  const __int128 value = field.whole_number();
  if (value < min || value >= min + count) {
    field.refuse(fmt::format("does not fit {}; use an integer from {} to {}", dtype.name, static_cast<int64_t>(min),
                             static_cast<uint64_t>(min + count - 1)));
  }
  return value;
}

/// Rounds to nearest, ties to even.
Bits float_bits(const Field& field, const Dtype& dtype) {
  const long double value = field.number();
  const int lowest_exponent = 2 - (1 << (dtype.exponent_bits - 1));
  const int exponent = value == 0 ? lowest_exponent : std::max(std::ilogb(value), lowest_exponent);
  const auto significand =
      static_cast<uint64_t>(std::rint(std::scalbn(std::abs(value), dtype.fraction_bits - exponent)));
  // The significand's leading one carries into the exponent, which also serves subnormals and rounding up.
  const Bits magnitude = (static_cast<Bits>(exponent - lowest_exponent) << dtype.fraction_bits) + significand;
  if (magnitude >> dtype.fraction_bits >= (1U << dtype.exponent_bits) - 1) {
    field.refuse(
        fmt::format("does not fit {}; use a smaller number, or for infinity {}", dtype.name, bits_remedy(dtype)));
  }
  return magnitude | static_cast<Bits>(std::signbit(value)) << (dtype.exponent_bits + dtype.fraction_bits);
}

Bits bits_of(const Field& field, const Dtype& dtype) {
  if (field.is_string()) return hexadecimal_bits(field, dtype);
  if (dtype.kind == boolean && field.is_boolean()) return field.boolean() ? 1 : 0;
  if (dtype.kind == floating) return float_bits(field, dtype);
  if (dtype.kind == opaque && field.number() != 0) {
    field.refuse(fmt::format("is ambiguous, since {} has several encodings; write {}", dtype.name, bits_remedy(dtype)));
  }
  return integer_bits(field, dtype);
}

}  // namespace

Dtype read_dtype(const Field& field) {
  Words names;
  for (const Dtype& dtype : kDtypes) names.push_back(dtype.name);
  return kDtypes[field.choice(names)];
}

std::array<uint8_t, 16> read_constant(const Field& field, const Dtype& dtype) {
  const Bits bits = bits_of(field, dtype);
  std::array<uint8_t, 16> bytes{};
  for (size_t k = 0; k < bytes.size(); ++k) bytes[k] = static_cast<uint8_t>(bits >> (k % dtype.bytes * 8));
  return bytes;
}

}  // namespace ptxdma
