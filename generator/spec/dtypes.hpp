#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "spec/field.hpp"

namespace ptxdma {

/// An element type. Beyond its width, it matters only for spelling a halo's constant.
struct Dtype {
  /// `opaque` has several encodings in use, so no number but 0 has known bits.
  enum class Kind { boolean, unsigned_integer, signed_integer, floating, opaque };
  std::string_view name;
  int bytes = 1;
  Kind kind = Kind::opaque;
  /// Of a float, or of a complex number's real part.
  int exponent_bits = 0;
  int fraction_bits = 0;
};

Dtype read_dtype(const Field& field);
/// A number or a string of bits, as Halo::value holds it.
std::array<uint8_t, 16> read_constant(const Field& field, const Dtype& dtype);

}  // namespace ptxdma
