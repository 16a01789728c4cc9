#include "emulator/operations.hpp"

#include <type_traits>
#include <utility>

#include "ptxdma/errors.hpp"

namespace ptxdma::emulator {
namespace {

using ptx::Op;
using ptx::Relation;

template <class Function, class Result, class... Args, size_t... I>
void apply(RegisterFile& registers, const Operands& operands, LaneMask lanes, std::index_sequence<I...>) {
  const std::tuple<const Lanes<Args>&...> args{registers.read<Args>(operands.args[I])...};
  // Every lane is computed, active or not, which keeps the loop free of branches.
  Lanes<Result> values;
  for (int lane = 0; lane < kWarp; ++lane) values[lane] = Function{}(std::get<I>(args)[lane]...);
  registers.write(operands.result, lanes, values);
}

template <class Function, class Result, class... Args>
Arithmetic lanewise(Result (Function::*)(Args...) const) {
  return [](RegisterFile& registers, const Operands& operands, LaneMask lanes) {
    apply<Function, Result, Args...>(registers, operands, lanes, std::index_sequence_for<Args...>{});
  };
}

/// Turns what one lane does into what a warp does. The lambda's types give the registers' widths.
template <class Function>
Arithmetic lanewise(Function) {
  return lanewise(&Function::operator());
}

template <class T>
std::make_signed_t<T> as_signed(T value) {
  return static_cast<std::make_signed_t<T>>(value);
}

uint64_t sign_extend(uint32_t value) { return static_cast<uint64_t>(int64_t{as_signed(value)}); }
uint64_t join(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selector) {
  const uint64_t bytes = join(a, b);
  const auto pick = [&](int position) {
    const uint32_t nibble = selector >> 4 * position;
    const auto byte = static_cast<uint32_t>(bytes >> 8 * (nibble & 7)) & 0xff;
    // A nibble's top bit asks for the byte's sign in place of the byte.
    return (nibble & 8 ? (byte >> 7) * 0xff : byte) << 8 * position;
  };
  return pick(0) | pick(1) | pick(2) | pick(3);
}

void vote_any(RegisterFile& registers, const Operands& operands, LaneMask lanes) {
  Lanes<uint32_t> verdict;
  verdict.fill((true_lanes(registers.read<uint32_t>(operands.args[0])) & lanes) != 0);
  registers.write(operands.result, lanes, verdict);
}

template <class T>
Arithmetic compute(Op op) {
  constexpr uint32_t kBits = 8 * sizeof(T);
  switch (op) {
    case Op::mov:
      return lanewise([](T a) { return a; });
    case Op::add:
      return lanewise([](T a, T b) { return a + b; });
    case Op::sub:
      return lanewise([](T a, T b) { return a - b; });
    case Op::mul:
      return lanewise([](T a, T b) { return a * b; });
    case Op::mad:
      return lanewise([](T a, T b, T c) { return a * b + c; });
    case Op::mul_wide:
      return lanewise([](uint32_t a, uint32_t b) { return sign_extend(a) * sign_extend(b); });
    case Op::mad_wide:
      return lanewise([](uint32_t a, uint32_t b, uint64_t c) { return sign_extend(a) * sign_extend(b) + c; });
    case Op::mul_hi:
      return lanewise([](uint32_t a, uint32_t b) { return static_cast<uint32_t>(uint64_t{a} * b >> 32); });
    case Op::div:
      // PTX leaves a quotient by zero unspecified, and does not trap.
      return lanewise([](T a, T b) { return b == 0 ? ~T{0} : a / b; });
    case Op::min:
      return lanewise([](T a, T b) { return as_signed(a) < as_signed(b) ? a : b; });
    case Op::max:
      return lanewise([](T a, T b) { return as_signed(a) < as_signed(b) ? b : a; });
    case Op::bit_and:
      return lanewise([](T a, T b) { return a & b; });
    case Op::bit_or:
      return lanewise([](T a, T b) { return a | b; });
    case Op::bit_not:
      return lanewise([](T a) { return ~a; });
    case Op::shr:
      return lanewise([](T a, uint32_t amount) { return amount < kBits ? a >> amount : T{0}; });
    case Op::funnel:
      return lanewise([](uint32_t a, uint32_t b, uint32_t c) { return static_cast<uint32_t>(join(a, b) >> c % 32); });
    case Op::prmt:
      return lanewise([](uint32_t a, uint32_t b, uint32_t c) { return permute_bytes(a, b, c); });
    case Op::select:
      return lanewise([](T a, T b, uint32_t c) { return c & 1 ? a : b; });
    case Op::sign_extend:
      return lanewise([](uint32_t a) { return sign_extend(a); });
    case Op::zero_extend:
      return lanewise([](uint32_t a) { return uint64_t{a}; });
    case Op::truncate:
      return lanewise([](uint64_t a) { return static_cast<uint32_t>(a); });
    case Op::vote_any:
      return vote_any;
  }
  throw InternalError("the emulator met an unknown operation");
}

template <class T>
Arithmetic compare(Relation relation) {
  switch (relation) {
    case Relation::equal:
      return lanewise([](T a, T b) -> uint32_t { return a == b; });
    case Relation::not_equal:
      return lanewise([](T a, T b) -> uint32_t { return a != b; });
    case Relation::less:
      return lanewise([](T a, T b) -> uint32_t { return as_signed(a) < as_signed(b); });
    case Relation::not_less:
      return lanewise([](T a, T b) -> uint32_t { return as_signed(a) >= as_signed(b); });
    case Relation::below:
      return lanewise([](T a, T b) -> uint32_t { return a < b; });
  }
  throw InternalError("the emulator met an unknown relation");
}

}  // namespace

Arithmetic arithmetic_for(Op op, ptx::Type result) {
  return result == ptx::Type::b64 ? compute<uint64_t>(op) : compute<uint32_t>(op);
}

Arithmetic arithmetic_for(Relation relation, ptx::Type compared) {
  return compared == ptx::Type::b64 ? compare<uint64_t>(relation) : compare<uint32_t>(relation);
}

}  // namespace ptxdma::emulator
