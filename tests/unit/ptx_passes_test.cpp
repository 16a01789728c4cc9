#include <doctest/doctest.h>

#include "ptx/passes.hpp"
#include "ptx/syntax.hpp"
#include "ptxdma/errors.hpp"
#include "support/hand_kernel.hpp"

namespace ptxdma::testing::hand {
namespace {

std::string listing(const Program& program) {
  std::string text;
  for (const Instruction& instruction : program.code) text += quote(instruction, program) + '\n';
  return text;
}

void check_refused(const Program& program, const char* reason) {
  CHECK_MENTIONS(message_of<InternalError>([&] { validate(program); }), reason);
}

TEST_CASE("dead code goes, through chains, loops and loads") {
  HandKernel k;
  const Label loop = k.label("loop");
  const Reg idle = k.word(Op::mov, 0);
  k.emit(k.label("unnamed"));
  k.emit(loop);
  k.emit(Comment{"Stays."});
  k.emit(Compute{Op::add, idle, {idle, 1}});
  k.load(k.global(0, idle, 4), 4, k.thread_is(0));
  k.emit(Branch{loop});
  remove_dead_code(k.program);
  CHECK(listing(k.program) == "$loop:\n// Stays.\nbra $loop\n");
}

TEST_CASE("all that an effect depends on stays") {
  HandKernel k;
  SUBCASE("every assignment to a stored register, and their guards") {
    const Reg value = k.word(Op::mov, 0);
    k.emit(Load{{k.reg(Type::b32), value}, k.global(0, k.thread(), 8), 8}, k.thread_is(1));
    k.output(value);
  }
  SUBCASE("a prefetch") { k.emit(Prefetch{k.global(1, k.thread(), 4)}); }
  SUBCASE("an exchange whose result is unused") { k.emit(Exchange{k.reg(Type::b32), k.global(1, 0, 0), k.thread()}); }
  SUBCASE("a barrier") { k.sync(0, 1, k.warp_is(0)); }
  SUBCASE("an exit") { k.emit(Exit{}, k.thread_is(0)); }
  SUBCASE("a trap") { k.emit(Trap{}, k.thread_is(0)); }
  const std::string before = listing(k.program);
  remove_dead_code(k.program);
  CHECK(listing(k.program) == before);
}

TEST_CASE("unused globals go, except the status pointer, and the rest are renumbered") {
  HandKernel k;
  k.load(k.variable({"unused", {1}}));
  k.variable({.name = "status", .is_status_pointer = true});
  k.output(k.load(k.variable({"used", {2}}))[0]);
  remove_dead_code(k.program);
  REQUIRE(k.program.globals.size() == 2);
  CHECK(k.program.globals[0].is_status_pointer);
  CHECK(quote(k.program.code[0], k.program) == "mov.u64 %table, hand_used");
}

TEST_CASE("validate refuses a bad instruction, and says which and why") {
  HandKernel k(2);
  const Reg p = k.reg(Type::pred, "p");
  const Reg a = k.reg(Type::b32, "a");
  const Reg x = k.reg(Type::b64, "x");
  const Address global{Space::global, x};
  const Address shared{Space::shared, a};
  const Address table = k.variable({"table", {0, 0, 0, 0}});
  const Label placed = k.label("placed");
  k.emit(placed);
  const Label nowhere = k.label("nowhere");
  CHECK_NOTHROW(validate(k.program));

  const std::vector<std::pair<Instruction, const char*>> cases{
      {{Compute{Op::add, a, {a, x}}}, "instruction 2: add needs a b32, but %x is a b64"},
      {{Compute{Op::shr, x, {x, x}}}, "shr needs a b32"},
      {{Compute{Op::select, p, {p, p, p}}}, "select cannot give the pred %p"},
      {{Compute{Op::mov, p, {2}}}, "mov needs 0 or 1, not 2"},
      {{Compute{Op::div, a, {a, 0}}}, "divides by zero"},
      {{Compute{Op::mov, Reg{99}, {0}}}, "register 99 does not exist"},
      {{Compute{Op::mov, a, {Reg{98}}}}, "register 98 does not exist"},
      {{Compare{Relation::equal, a, a, 0}}, "result needs a pred"},
      {{Compare{Relation::equal, p, p, 0}}, "takes no predicate"},
      {{Compare{Relation::equal, p, x, a}}, "comparison needs a b64"},
      {{ReadSpecial{x, Special::thread}}, "special register needs a b32"},
      {{ReadParam{x, 2}}, "parameter 2 does not exist"},
      {{ReadParam{a, 0}}, "parameter needs a b64"},
      {{AddressOf{x}}, "shared memory needs a b32"},
      {{AddressOf{a, 0}}, "global needs a b64"},
      {{AddressOf{x, 1}}, "global 1 does not exist"},
      {{Load{{a}, global, 3}}, "16 bytes, not 3"},
      {{Load{{a, a}, global, 16}}, "needs 4 registers, not 2"},
      {{Load{{a, a}, global, 8}}, "assigns %a twice"},
      {{Load{{a}, global, 8}}, "one register needs a b64"},
      {{Load{{a}, {Space::global, a}}}, "global address needs a b64"},
      {{Load{{a}, shared, 4, true}}, "no cache qualifier"},
      {{Load{{x}, {Space::global, table.base, 4}, 8}}, "offset 4 from a variable is misaligned for 8 bytes"},
      {{Store{{x}, global}}, "data needs a b32"},
      {{Store{{a}, {Space::shared, x}}}, "shared address needs a b32"},
      {{Store{{a}, shared, 4, StoreCache::cg}}, "no cache qualifier"},
      {{Prefetch{shared}}, "prefetch needs a global address"},
      {{Exchange{a, shared, 1}}, "exchange needs a global address"},
      {{Exchange{a, global, x}}, "exchange needs a b32"},
      {{Barrier{16, 64}}, "ids end at 15, not 16"},
      {{Barrier{0, 48}}, "48 threads is not whole warps"},
      {{Barrier{0, 96}}, "up to the block's 64"},
      {{Branch{nowhere}}, "nowhere is placed 0 times"},
      {{Branch{Label{7}}}, "label 7 does not exist"},
      {{placed}, "placed is placed 2 times"},
      {{nowhere, Guard{p}}, "takes no guard"},
      {{Exit{}, Guard{a}}, "guard needs a pred"},
      {{Comment{"2 \xc3\x97 2"}}, "not printable ASCII"},
      {{Comment{"two\nlines"}}, "not printable ASCII"},
  };
  for (const auto& [instruction, reason] : cases) {
    Program program = k.program;
    program.code.push_back(instruction);
    check_refused(program, reason);
  }
}

TEST_CASE("validate refuses a bad module") {
  const Global status{.is_status_pointer = true};
  check_refused({.block_threads = 32}, "no name");
  check_refused({.entry = "k", .block_threads = 2048}, "a block of 2048 threads");
  check_refused({.entry = "k", .block_threads = 33}, "a block of 33 threads");
  check_refused({.entry = "k", .block_threads = 32, .shared_bytes = -1}, "shared_bytes is -1");
  check_refused({.entry = "k", .header = {"\xc3\x97"}, .block_threads = 32}, "header is not printable");
  check_refused({.entry = "k", .globals = {Global{"map"}}, .block_threads = 32}, "table map is empty");
  check_refused({.entry = "k", .globals = {status, status}, .block_threads = 32}, "two status pointers");
}

}  // namespace
}  // namespace ptxdma::testing::hand
