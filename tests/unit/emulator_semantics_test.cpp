#include <doctest/doctest.h>

#include <cstddef>
#include <set>

#include "ptx/opcodes.hpp"
#include "ptxdma/errors.hpp"
#include "support/hand_kernel.hpp"

namespace ptxdma::testing::hand {
namespace {

constexpr int kSrc = HandKernel::kSource;
constexpr int kDst = HandKernel::kDestination;

uint64_t value_of(HandKernel& k, Reg reg) {
  const Type type = k.program.registers[reg.id].type;
  k.output(type == Type::pred ? k.word(Op::select, 1, 0, reg) : reg);
  check_clean(k.run());
  return type == Type::b64 ? k.result<uint64_t>(31) : k.result(31);
}

TEST_CASE("each operation computes what PTX defines, from immediates and from registers") {
  struct Case {
    Op op;
    Type type;
    std::array<int64_t, 3> args;
    uint64_t expected;
  };
  using enum Op;
  using enum Type;
  const std::vector<Case> cases{
      {mov, b32, {0x1'0000'0002}, 2},
      {add, b32, {-1, 3}, 2},
      {add, b64, {0xffff'ffff, 1}, 0x1'0000'0000},
      {sub, b32, {1, 2}, 0xffff'ffff},
      {sub, b64, {0x1'0000'0000, 1}, 0xffff'ffff},
      {mul, b32, {0x10001, 0x10000}, 0x10000},
      {mul, b64, {0x10001, 0x10000}, 0x1'0001'0000},
      {mad, b32, {-3, 4, 20}, 8},
      {mad, b64, {0x1'0000'0000, 3, 5}, 0x3'0000'0005},
      {mul_wide, b64, {-2, 0x4000'0001}, 0xffff'ffff'7fff'fffe},
      {mad_wide, b64, {-1, 2, 0x1'0000'0000}, 0xffff'fffe},
      {mul_hi, b32, {-1, 6}, 5},
      {div, b32, {-2, 2}, 0x7fff'ffff},
      {div, b64, {-2, 2}, 0x7fff'ffff'ffff'ffff},
      {min, b32, {-1, 1}, 0xffff'ffff},
      {min, b64, {0xffff'ffff, 1}, 1},
      {max, b32, {-1, 1}, 1},
      {max, b64, {-1, 1}, 1},
      {bit_and, b32, {12, 10}, 8},
      {bit_and, pred, {1, 0}, 0},
      {bit_or, b64, {0x1'0000'000c, 10}, 0x1'0000'000e},
      {bit_or, pred, {1, 0}, 1},
      {bit_not, b32, {1}, 0xffff'fffe},
      {bit_not, pred, {1}, 0},
      {bit_not, pred, {0}, 1},
      {shr, b32, {-1, 28}, 15},
      {shr, b64, {-1, 60}, 15},
      {shr, b64, {-1, 64}, 0},
      {funnel, b32, {0x3322'1100, 0x7766'5544, 40}, 0x4433'2211},
      {prmt, b32, {0x3322'1100, 0x7766'5544, 0xf'5073}, 0x5500'7733},
      {prmt, b32, {0x0000'7f80, 0, 0x0198}, 0x807f'00ff},
      {select, b32, {5, 6, 1}, 5},
      {select, b64, {5, -1, 0}, 0xffff'ffff'ffff'ffff},
      {sign_extend, b64, {-2}, 0xffff'ffff'ffff'fffe},
      {zero_extend, b64, {-2}, 0xffff'fffe},
      {truncate, b32, {0x5'0000'0007}, 7},
      {vote_any, pred, {0}, 0},
  };
  for (const Case& c : cases) {
    for (bool in_registers : {false, true}) {
      const Opcode& row = opcode(c.op);
      INFO(std::string(row.mnemonic(c.type)), " of ", c.args[0], ", ", c.args[1], ", ", c.args[2]);
      HandKernel k;
      std::array<Operand, 3> args;
      for (int i = 0; i < row.arity; ++i) {
        args[i] = in_registers ? k.compute(row.argument_type(i, c.type), mov, c.args[i]) : Operand(c.args[i]);
      }
      CHECK(value_of(k, k.compute(c.type, c.op, args[0], args[1], args[2])) == c.expected);
    }
  }
}

TEST_CASE("each relation compares with its signedness, at both widths") {
  using enum Relation;
  // The verdicts on -1, 1 and 2 against 1.
  const std::vector<std::pair<Relation, std::string>> cases{
      {equal, "010"}, {not_equal, "101"}, {less, "100"}, {not_less, "011"}, {below, "000"}};
  const auto verdict = [](Relation relation, Type type, int64_t a, int64_t b) {
    HandKernel k;
    return std::to_string(value_of(k, k.test(relation, k.compute(type, Op::mov, a), b)));
  };
  for (const auto& [relation, expected] : cases) {
    for (Type type : {Type::b32, Type::b64}) {
      CHECK(verdict(relation, type, -1, 1) + verdict(relation, type, 1, 1) + verdict(relation, type, 2, 1) == expected);
    }
  }
  CHECK(verdict(below, Type::b32, 0x1'0000'0000, 1) == "1");
  CHECK(verdict(below, Type::b64, 0x1'0000'0000, 1) == "0");
}

TEST_CASE("a vote spans its own warp") {
  HandKernel k(2);
  k.output(k.word(Op::select, 1, 0, k.compute(Type::pred, Op::vote_any, k.thread_is(40).predicate)));
  check_clean(k.run());
  CHECK(k.result(8) == 0);
  CHECK(k.result(32) == 1);
}

TEST_CASE("threads see their block, and the sizes in signature order") {
  HandKernel k(2, 3);
  k.program.params = {"src", "dst", "z", "a"};
  k.manifest.signature.sizes = {{"z"}, {"a"}};
  k.sizes = {{"a", 7}, {"z", 100}};
  const Reg place = k.word(Op::mad, k.special(Special::block), 64, k.thread());
  const Reg value = k.word(Op::mad, k.word(Op::truncate, k.param(2)), 3, place);
  k.emit(Store{{value}, k.global(kDst, place, 4)});
  check_clean(k.run());
  CHECK(k.result(0) == 300);
  CHECK(k.result(191) == 491);
  CHECK(k.result(192) == 0);
}

TEST_CASE("pointers lie above 2^32, with the misalignment asked for") {
  HandKernel k;
  const uint64_t pointer = value_of(k, k.param(kSrc));
  CHECK(pointer > 0xffff'ffff);
  CHECK(pointer % 256 == 0);
  check_clean(k.run({.misalignments = {37}}));
  CHECK(k.result<uint64_t>(0) % 256 == 37);
}

TEST_CASE("bytes pass through shared memory at every width") {
  for (int bytes : {1, 2, 4, 8, 16}) {
    HandKernel k;
    k.emit(Store{k.load(k.global(kSrc, k.thread(), bytes), bytes), k.shared(k.thread(), bytes), bytes});
    k.emit(Store{k.load(k.shared(k.thread(), bytes), bytes), k.global(kDst, k.thread(), bytes), bytes});
    check_clean(k.run());
    std::vector<std::byte> expected(k.src.begin(), k.src.begin() + 32 * bytes);
    expected.resize(k.dst.size());
    CHECK(k.dst == expected);
  }
}

TEST_CASE("narrow loads zero-extend, wide ones are little-endian, and tables can be read") {
  HandKernel k;
  SUBCASE("two bytes") { CHECK(value_of(k, k.load(k.global(kSrc, 200, 1), 2)[0]) == 0xc9c8); }
  SUBCASE("one b64") {
    const Reg wide = k.reg(Type::b64);
    k.emit(Load{{wide}, k.global(kSrc, 16, 1, -8), 8});
    CHECK(value_of(k, wide) == 0x0f0e'0d0c'0b0a'0908);
  }
  SUBCASE("a table") { CHECK(value_of(k, k.load(k.variable({"table", {5, 6}}), 8)[1]) == 6); }
}

TEST_CASE("a guarded assignment leaves the other lanes alone") {
  HandKernel k;
  const Reg value = k.word(Op::mov, 99);
  k.emit(Load{{value}, k.global(kSrc, k.thread(), 1), 1}, Guard{k.threads_below(4).predicate, true});
  k.output(value);
  check_clean(k.run());
  CHECK(k.result(3) == 99);
  CHECK(k.result(4) == 4);
}

TEST_CASE("registers and shared memory start as junk in every block") {
  HandKernel k(1, 2);
  const Reg block = k.special(Special::block);
  const Guard in_first_block{k.test(Relation::equal, block, 0)};
  const Reg seven = k.reg(Type::b32);
  k.emit(Compute{Op::mov, seven, {7}}, in_first_block);
  k.emit(Store{{seven}, k.shared(k.thread(), 4)}, in_first_block);
  const Reg loaded = k.load(k.shared(k.thread(), 4))[0];
  k.emit(Store{{seven, loaded}, k.global(kDst, k.word(Op::mad, block, 32, k.thread()), 8), 8});
  check_clean(k.run());
  CHECK(k.result<uint64_t>(0) == 0x7'0000'0007);
  std::set<uint32_t> junk;
  for (int i = 64; i < 128; ++i) junk.insert(k.result(i));
  CHECK(junk.size() == 64);
}

TEST_CASE("lanes leave a loop at their own times, and meet after it") {
  HandKernel k;
  const Label loop = k.label();
  const Reg lane = k.thread();
  const Reg count = k.word(Op::mov, 0);
  k.emit(loop);
  k.emit(Compute{Op::add, count, {count, 1}});
  k.emit(Branch{loop}, Guard{k.test(Relation::less, count, lane)});
  k.output(count);
  const Counts counts = k.counts();
  CHECK(k.result(0) == 1);
  CHECK(k.result(31) == 31);
  // 2 before the loop, 31 rounds of 3, then 4 to store and the exit, each once.
  CHECK(counts.instructions == 2 + 93 + 4 + 1);
}

TEST_CASE("lanes in a branch placed after the exit come back for a barrier") {
  HandKernel k;
  const Label cold = k.label();
  const Label back = k.label();
  const Reg value = k.word(Op::mov, 1);
  k.emit(Branch{cold}, k.thread_is(5));
  k.emit(back);
  k.sync(0, 1);
  k.output(value);
  k.emit(Exit{});
  k.emit(cold);
  k.emit(Compute{Op::mov, value, {2}});
  k.emit(Branch{back});
  check_clean(k.run());
  CHECK(k.result(4) == 1);
  CHECK(k.result(5) == 2);
}

/// Lanes 3 and up of every block from `first_block` on report their place as a bad index.
void report_bad_indices(HandKernel& k, int first_block, bool pick_record = true) {
  const Reg block = k.special(Special::block);
  k.emit(Exit{}, k.threads_below(3));
  k.emit(Exit{}, Guard{k.test(Relation::less, block, first_block)});
  const Reg records = k.reg(Type::b64);
  k.emit(Load{{records}, k.variable({.is_status_pointer = true}), 8});
  k.emit(Trap{}, Guard{k.test(Relation::equal, records, 0)});
  const Reg number = k.word(Op::sub, k.special(Special::dynamic_shared_bytes), k.program.shared_bytes);
  const Reg record =
      k.compute(Type::b64, Op::mad_wide, number, pick_record ? int64_t{sizeof(IndexStatus)} : 0, records);
  const Reg claimed = k.yield(Exchange{k.reg(Type::b32), {Space::global, record}, 1});
  k.emit(Exit{}, Guard{k.test(Relation::not_equal, claimed, 0)});
  const Reg position = k.compute(Type::b64, Op::zero_extend, k.word(Op::mad, block, 32, k.thread()));
  k.emit(Store{{k.word(Op::mov, 2)}, {Space::global, record, offsetof(IndexStatus, site)}});
  k.emit(Store{{position}, {Space::global, record, offsetof(IndexStatus, position)}, 8});
  k.emit(Store{{k.compute(Type::b64, Op::mov, -9)}, {Space::global, record, offsetof(IndexStatus, value)}, 8});
}

TEST_CASE("the status record holds the first bad index") {
  HandKernel k(1, 1000);
  SUBCASE("whether or not the blocks are spread over threads") {
    report_bad_indices(k, 400);
    for (bool inspect : {true, false}) {
      const Emulation run = k.run({.inspect = inspect});
      check_clean(run);
      REQUIRE(run.index_error);
      CHECK(run.index_error->site == 2);
      CHECK(run.index_error->position == 400 * 32 + 3);
      CHECK(run.index_error->value == -9);
      CHECK(run.counts.bytes_stored == 0);
    }
  }
  SUBCASE("and nothing when all are good") {
    report_bad_indices(k, 1000);
    CHECK_FALSE(k.run().index_error);
  }
  SUBCASE("and without it the kernel traps") {
    report_bad_indices(k, 400);
    check_fault(k.run({.inspect = false, .status_record = false}), FaultKind::trap,
                {"trap in block 400, warp 0, lane 3"});
  }
  SUBCASE("and another launch's record is out of bounds") {
    report_bad_indices(k, 0, false);
    check_fault(k.run(), FaultKind::stray_access, {"the status record-72"});
  }
}

TEST_CASE("an uninspected run spreads over threads, and still runs every block") {
  HandKernel k(1, 1001, 1001 * 128);
  const Reg place = k.word(Op::mad, k.special(Special::block), 32, k.thread());
  k.emit(Store{k.load(k.global(kSrc, place, 4)), k.global(kDst, place, 4)});
  SUBCASE("to the right result") {
    const Emulation run = k.run({.inspect = false});
    check_clean(run);
    CHECK(k.dst == k.src);
    CHECK(run.written.empty());
  }
  SUBCASE("or to a fault in the last") {
    k.manifest.signature.footprints[kDst] = HandKernel::bytes_of("dst", 0, 1001 * 128 - 1);
    check_fault(k.run({.inspect = false}), FaultKind::stray_access, {"block 1000, warp 0, lane 31"});
  }
}

TEST_CASE("buffers and a manifest that do not fit the program are refused") {
  HandKernel k;
  CHECK_MENTIONS(message_of<InternalError>([&] { emulate(k.program, k.manifest, {}, {k.src, k.dst}); }), "disagree");
  CHECK_MENTIONS(refusal_of([&] { emulate(k.program, k.finished_manifest(), {}, {k.src}); }), "2 buffers but got 1");
  k.dst.pop_back();
  CHECK_MENTIONS(refusal_of([&] { k.run(); }), "'dst' has 8191 bytes but its views span 8192");
}

}  // namespace
}  // namespace ptxdma::testing::hand
