#include "ptx/opcodes.hpp"

namespace ptxdma::ptx {
namespace {

using Argument = Opcode::Argument;
constexpr Argument kNumber{};
constexpr Argument kUnsigned{std::nullopt, Notation::unsigned_decimal};
constexpr Argument kBits{std::nullopt, Notation::hex};
constexpr Argument kWord{Type::b32};
constexpr Argument kUnsignedWord{Type::b32, Notation::unsigned_decimal};
constexpr Argument kDoubleWord{Type::b64};
constexpr Argument kPredicate{Type::pred};

constexpr std::array kOpcodes{
    Opcode{Op::mov, "mov", {"mov.pred", "mov.b32", "mov.b64"}, 1, {kNumber}},
    Opcode{Op::add, "add", {"", "add.s32", "add.s64"}, 2, {kNumber, kNumber}},
    Opcode{Op::sub, "sub", {"", "sub.s32", "sub.s64"}, 2, {kNumber, kNumber}},
    Opcode{Op::mul, "mul", {"", "mul.lo.s32", "mul.lo.s64"}, 2, {kNumber, kNumber}},
    Opcode{Op::mad, "mad", {"", "mad.lo.s32", "mad.lo.s64"}, 3, {kNumber, kNumber, kNumber}},
    Opcode{Op::mul_wide, "mul_wide", {"", "", "mul.wide.s32"}, 2, {kWord, kWord}},
    Opcode{Op::mad_wide, "mad_wide", {"", "", "mad.wide.s32"}, 3, {kWord, kWord, kNumber}},
    Opcode{Op::mul_hi, "mul_hi", {"", "mul.hi.u32", ""}, 2, {kBits, kBits}},
    Opcode{Op::div, "div", {"", "div.u32", "div.u64"}, 2, {kUnsigned, kUnsigned}},
    Opcode{Op::min, "min", {"", "min.s32", "min.s64"}, 2, {kNumber, kNumber}},
    Opcode{Op::max, "max", {"", "max.s32", "max.s64"}, 2, {kNumber, kNumber}},
    Opcode{Op::bit_and, "bit_and", {"and.pred", "and.b32", "and.b64"}, 2, {kBits, kBits}},
    Opcode{Op::bit_or, "bit_or", {"or.pred", "or.b32", "or.b64"}, 2, {kBits, kBits}},
    Opcode{Op::bit_not, "bit_not", {"not.pred", "not.b32", "not.b64"}, 1, {kBits}},
    Opcode{Op::shr, "shr", {"", "shr.u32", "shr.u64"}, 2, {kBits, kUnsignedWord}},
    Opcode{Op::funnel, "funnel", {"", "shf.r.wrap.b32", ""}, 3, {kBits, kBits, kUnsignedWord}},
    Opcode{Op::prmt, "prmt", {"", "prmt.b32", ""}, 3, {kBits, kBits, kBits}},
    Opcode{Op::select, "select", {"", "selp.b32", "selp.b64"}, 3, {kNumber, kNumber, kPredicate}},
    Opcode{Op::sign_extend, "sign_extend", {"", "", "cvt.s64.s32"}, 1, {kWord}},
    Opcode{Op::zero_extend, "zero_extend", {"", "", "cvt.u64.u32"}, 1, {kUnsignedWord}},
    Opcode{Op::truncate, "truncate", {"", "cvt.u32.u64", ""}, 1, {kDoubleWord}},
    Opcode{Op::vote_any, "vote_any", {"vote.sync.any.pred", "", ""}, 1, {kPredicate}},
};

constexpr bool rows_follow_the_enum() {
  for (size_t row = 0; row < kOpcodes.size(); ++row) {
    if (static_cast<size_t>(kOpcodes[row].op) != row) return false;
  }
  return true;
}
static_assert(rows_follow_the_enum());

}  // namespace

const Opcode& opcode(Op op) { return kOpcodes.at(static_cast<size_t>(op)); }

std::string_view name_of(Type type) { return type == Type::pred ? "pred" : type == Type::b32 ? "b32" : "b64"; }

}  // namespace ptxdma::ptx
