#include <doctest/doctest.h>

#include "ptx/opcodes.hpp"
#include "ptx/passes.hpp"
#include "ptx/printer.hpp"
#include "ptx/syntax.hpp"
#include "ptxdma/errors.hpp"
#include "support/hand_kernel.hpp"
#include "support/toolkit.hpp"

namespace ptxdma::testing::hand {
namespace {

constexpr std::array kTypes{Type::pred, Type::b32, Type::b64};

template <class Enum>
std::vector<Enum> up_to(Enum last) {
  std::vector<Enum> values;
  for (int value = 0; value <= static_cast<int>(last); ++value) values.push_back(static_cast<Enum>(value));
  return values;
}

std::string refusal(const Program& program, Target target) {
  return refusal_of([&] { print(program, target); });
}

/// Every operation at every type, with every mix of registers and immediates.
void add_arithmetic(HandKernel& k, const std::array<Reg, 3>& reg_of_type) {
  const auto immediate = [](Type type) { return type == Type::pred ? int64_t{1} : -0x123456789; };
  for (Op op : up_to(Op::vote_any)) {
    for (Type type : kTypes) {
      const Opcode& row = opcode(op);
      if (row.mnemonic(type).empty()) continue;
      for (int immediates = 0; immediates < 1 << row.arity; ++immediates) {
        Compute compute{op, reg_of_type[static_cast<size_t>(type)]};
        for (int i = 0; i < row.arity; ++i) {
          const Type wanted = row.argument_type(i, type);
          compute.args[i] = immediates >> i & 1 ? Operand(immediate(wanted)) : reg_of_type[static_cast<size_t>(wanted)];
        }
        k.emit(compute);
      }
    }
  }
  for (Relation relation : up_to(Relation::below)) {
    for (Reg a : {reg_of_type[1], reg_of_type[2]}) {
      k.test(relation, a, a);
      k.test(relation, a, -1);
    }
  }
}

void add_accesses(HandKernel& k, LoadCache last_cache) {
  const Address global = k.global(HandKernel::kSource, k.thread(), 16, -16);
  const Address shared = k.shared(k.thread(), 16, 32);
  const auto add = [&](const std::vector<Reg>& data, int bytes) {
    for (LoadCache cache : up_to(last_cache)) {
      for (bool non_coherent : {false, true}) k.emit(Load{data, global, bytes, non_coherent, cache});
    }
    for (StoreCache cache : up_to(StoreCache::wt)) k.emit(Store{data, global, bytes, cache});
    k.emit(Load{data, shared, bytes});
    k.emit(Store{data, shared, bytes});
  };
  for (int bytes : {1, 2, 4, 8, 16}) add(k.data(bytes), bytes);
  add({k.reg(Type::b64)}, 8);
  k.emit(Prefetch{global});
  k.emit(Exchange{k.reg(Type::b32), global, 1});
  k.emit(Exchange{k.reg(Type::b32), global, k.thread()});
  k.load(k.variable({"lookup", std::vector<uint32_t>(40, 0x80000001)}));
  k.load(k.variable({.name = "status", .is_status_pointer = true}), 8);
}

Program every_form(LoadCache last_cache, int warps) {
  HandKernel k(warps);
  k.program.header = {"Every form.", ""};
  k.program.max_registers = 64;
  for (Special special : up_to(Special::threads)) k.special(special);
  const Guard guard = k.threads_below(32);
  add_arithmetic(k, {guard.predicate, k.thread(), k.param(0)});
  add_accesses(k, last_cache);
  const Label top = k.label("top");
  k.emit(top);
  k.emit(Comment{"Control."});
  k.sync(0, 1);
  k.arrive(1, 1, guard);
  k.emit(Branch{top}, Guard{k.thread_is(3).predicate, true});
  k.emit(Trap{}, k.thread_is(4));
  k.emit(Exit{}, guard);
  validate(k.program);
  return k.program;
}

void check_assembles(const Program& program, Target target) {
  const toolkit::Assembly assembly = toolkit::assemble(print(program, target), target.arch);
  INFO("sm_", target.arch, ": ", assembly.log);
  CHECK(assembly.accepted);
  CHECK_FALSE(assembly.has_warnings());
}

TEST_CASE("a small module is printed as one would write it") {
  HandKernel k;
  k.program.header = {"Copies a word.", "", "Launch 32 threads."};
  k.program.max_registers = 40;
  k.reg(Type::b32, "unused");
  const Label done = k.label("done");
  k.emit(Comment{"Load."});
  const Reg mixed = k.word(Op::prmt, k.load(k.variable({"map", {1, 0xabc}}))[0], 0, 0x5140);
  k.emit(Branch{done}, Guard{k.test(Relation::less, mixed, -1), true});
  k.emit(Store{{mixed}, k.shared(mixed, 4, -8)});
  k.emit(done);
  k.sync(1, 1);
  CHECK(print(k.program, {80}) == R"(// Copies a word.
//
// Launch 32 threads.

.version 7.0
.target sm_80
.address_size 64

.global .align 16 .b32 hand_map[2] = {
    0x00000001, 0x00000abc
};

.extern .shared .align 128 .b8 hand_shared[];

.visible .entry hand(
    .param .u64 param_src,
    .param .u64 param_dst)
.maxnreg 40
{
    .reg .pred %p;
    .reg .b32  %data, %r, %tile, %r_2;
    .reg .b64  %table;

    // Load.
    mov.u64         %table, hand_map;
    ld.global.b32   %data, [%table];
    prmt.b32        %r, %data, 0, 0x5140;
    setp.lt.s32     %p, %r, -1;
    @!%p bra        $done;
    mov.u32         %tile, hand_shared;
    mad.lo.s32      %r_2, %r, 4, %tile;
    st.shared.b32   [%r_2+-8], %r;

$done:
    bar.sync        1, 32;
    ret;
}
)");
}

TEST_CASE("each instruction is spelled with the signedness and width that it means") {
  HandKernel k;
  const Reg p = k.reg(Type::pred, "p");
  const Reg a = k.reg(Type::b32, "a");
  const Reg b = k.reg(Type::b32, "b");
  const Reg x = k.reg(Type::b64, "x");
  const Address at{Space::global, x, 16};
  const std::vector<std::pair<decltype(Instruction::operation), std::string>> cases{
      {Compute{Op::add, a, {a, 0x1'ffff'ffff}}, "add.s32 %a, %a, -1"},
      {Compute{Op::bit_and, a, {a, -16}}, "and.b32 %a, %a, 0xfffffff0"},
      {Compute{Op::bit_and, x, {x, -16}}, "and.b64 %x, %x, 0xfffffffffffffff0"},
      {Compute{Op::mad_wide, x, {a, -3, x}}, "mad.wide.s32 %x, %a, -3, %x"},
      {Compute{Op::mul_wide, x, {a, b}}, "mul.wide.s32 %x, %a, %b"},
      {Compute{Op::mul_hi, a, {a, 0xaaaaaaab}}, "mul.hi.u32 %a, %a, 0xaaaaaaab"},
      {Compute{Op::div, x, {x, 10}}, "div.u64 %x, %x, 10"},
      {Compute{Op::min, a, {a, b}}, "min.s32 %a, %a, %b"},
      {Compute{Op::max, x, {x, 0}}, "max.s64 %x, %x, 0"},
      {Compute{Op::shr, x, {x, 33}}, "shr.u64 %x, %x, 33"},
      {Compute{Op::funnel, a, {a, b, 24}}, "shf.r.wrap.b32 %a, %a, %b, 24"},
      {Compute{Op::select, a, {a, 7, p}}, "selp.b32 %a, %a, 7, %p"},
      {Compute{Op::sign_extend, x, {a}}, "cvt.s64.s32 %x, %a"},
      {Compute{Op::zero_extend, x, {-1}}, "cvt.u64.u32 %x, 4294967295"},
      {Compute{Op::vote_any, p, {p}}, "vote.sync.any.pred %p, %p, 0xffffffff"},
      {Compare{Relation::equal, p, a, b}, "setp.eq.s32 %p, %a, %b"},
      {Compare{Relation::not_equal, p, a, b}, "setp.ne.s32 %p, %a, %b"},
      {Compare{Relation::not_less, p, x, -1}, "setp.ge.s64 %p, %x, -1"},
      {Compare{Relation::below, p, x, 5}, "setp.lt.u64 %p, %x, 5"},
      {Compare{Relation::below, p, a, -1}, "setp.lt.u32 %p, %a, 4294967295"},
      {ReadSpecial{a, Special::thread}, "mov.u32 %a, %tid.x"},
      {ReadSpecial{a, Special::block}, "mov.u32 %a, %ctaid.x"},
      {ReadSpecial{a, Special::threads}, "mov.u32 %a, %ntid.x"},
      {ReadSpecial{a, Special::dynamic_shared_bytes}, "mov.u32 %a, %dynamic_smem_size"},
      {ReadParam{x, 1}, "ld.param.u64 %x, [param_dst]"},
      {Load{{a}, at, 1, true, LoadCache::cg}, "ld.global.cg.nc.u8 %a, [%x+16]"},
      {Load{{a, b}, at, 8, true, LoadCache::l2_256}, "ld.global.nc.L2::256B.v2.b32 {%a, %b}, [%x+16]"},
      {Load{{x}, at, 8, false, LoadCache::evict_last}, "ld.global.L1::evict_last.b64 %x, [%x+16]"},
      {Store{{a}, at, 2, StoreCache::cs}, "st.global.cs.u16 [%x+16], %a"},
      {Barrier{2, 64, false}, "bar.arrive 2, 64"},
  };
  for (const auto& [operation, text] : cases) {
    k.program.code = {{operation}};
    CHECK(quote(k.program.code[0], k.program) == text);
  }
}

Program awkward_names() {
  HandKernel k;
  k.program.entry = "param_shared";
  k.program.params = {"shared", "WARP_SZ"};
  for (const char* hint : {"row", "row_2", "row", "tid", "laneid", "clock64", "pm0", "", "a b", "envreg3", "3d"}) {
    k.emit(Compute{Op::mov, k.reg(Type::b32, hint), {0}});
  }
  for (int i = 0; i < 2; ++i) {
    k.emit(k.label("loop"));
    k.load(k.variable({"shared", {0}}));
  }
  k.store_junk(k.shared(0, 0));
  k.param(1);
  return k.program;
}

TEST_CASE("names are distinct from each other and from PTX's own") {
  CHECK_MENTIONS(print(awkward_names(), {75}),
                 "%row, %row_2, %row_3, %my_tid, %my_laneid, %my_clock64, %my_pm0, %r, %a_b,\n", "  %my_envreg3, %3d,",
                 "$loop:", "$loop_2:", ".param .u64 param_shared_2,", "param_WARP_SZ", "param_shared_shared_2[1]",
                 "param_shared_shared_3[]");
}

TEST_CASE("the version is the lowest that serves") {
  HandKernel k;
  k.emit(Load{k.data(4), k.global(0, 0, 0), 4, true, LoadCache::cs});
  CHECK(ptx_version(k.program, {75}) == 63);
  std::get<Load>(k.program.code.back().operation).cache = LoadCache::no_allocate;
  CHECK(ptx_version(k.program, {75}) == 74);
  CHECK(ptx_version(k.program, {90}) == 78);
}

TEST_CASE("what a target lacks is refused with a remedy") {
  HandKernel k;
  SUBCASE("shared memory, with room for picking a status record") {
    k.program.shared_bytes = 65536;
    CHECK(refusal(k.program, {75}) == kNothingThrown);
    k.variable({.is_status_pointer = true});
    CHECK_MENTIONS(refusal(k.program, {75}), "65791 bytes", "sm_75 has 65536", "stages");
    CHECK(refusal(k.program, {80}) == kNothingThrown);
  }
  SUBCASE("a cache hint") {
    k.emit(Load{k.data(4), k.global(0, 0, 0), 4, true, LoadCache::l2_256});
    CHECK_MENTIONS(refusal(k.program, {75}), "schedule.load_cache", "sm_80", "l2_128");
  }
}

TEST_CASE("targets are found by name and by compute capability") {
  CHECK(Target::parse("sm_103").arch == 103);
  for (const char* name : {"sm_70", "sm_91", "90", "sm_090", ""}) {
    CHECK_MENTIONS(refusal_of([&] { Target::parse(name); }), "use one of sm_75, sm_80");
  }
  CHECK(Target::for_device(7, 5).arch == 75);
  CHECK(Target::for_device(8, 8).arch == 87);
  CHECK(Target::for_device(9, 0).arch == 90);
  CHECK(Target::for_device(13, 0).arch == 121);
  CHECK_MENTIONS(message_of<RunError>([&] { Target::for_device(7, 0); }), "compute capability 7.0");
}

TEST_CASE("ptxas accepts every instruction form on every target" * doctest::skip(!toolkit::has_ptxas())) {
  for (Target target : Target::all()) {
    if (!toolkit::ptxas_knows(target.arch)) {
      MESSAGE("skipped sm_", target.arch, ", which this ptxas does not know");
      continue;
    }
    // The two block sizes meet the SM's limits on blocks and on threads.
    check_assembles(every_form(LoadCache::cs, 1), target);
    check_assembles(every_form(target.arch < 80 ? LoadCache::l2_128 : LoadCache::l2_256, 4), target);
  }
  check_assembles(awkward_names(), {75});
}

TEST_CASE("the toolkit reports errors and disassembles" * doctest::skip(!toolkit::has_nvdisasm())) {
  HandKernel k(2);
  k.arrive(1, 2);
  const toolkit::Assembly good = toolkit::assemble(print(k.program, {75}), 75, toolkit::Disassemble::yes);
  CHECK_MENTIONS(good.disassembly, "BAR.ARV");
  CHECK_FALSE(good.spills());
  const toolkit::Assembly bad = toolkit::assemble("nonsense", 75);
  CHECK_FALSE(bad.accepted);
  CHECK_MENTIONS(bad.log, "line 1");
}

}  // namespace
}  // namespace ptxdma::testing::hand
