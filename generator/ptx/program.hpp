#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "spec/spec.hpp"

namespace ptxdma::ptx {

enum class Type : uint8_t { pred, b32, b64 };

/// An index into Program::registers.
struct Reg {
  uint32_t id = 0;
  auto operator<=>(const Reg&) const = default;
};

/// A register or an immediate, which is truncated to the width that the instruction needs.
using Operand = std::variant<int64_t, Reg>;

/// The width is the result's unless noted.
enum class Op : uint8_t {
  mov,
  add,
  sub,
  mul,
  mad,
  mul_wide,     // signed b32 * b32 -> b64
  mad_wide,     // signed b32 * b32 + b64
  mul_hi,       // unsigned b32
  div,          // unsigned
  min,          // signed
  max,          // signed
  bit_and,      // predicates too
  bit_or,       // predicates too
  bit_not,      // predicates too
  shr,          // unsigned, by a b32 amount
  funnel,       // shf.r.wrap.b32: (b:a) >> (c % 32)
  prmt,         // bytes of (b:a) chosen by the nibbles of c
  select,       // c ? a : b, with c a predicate
  sign_extend,  // b32 -> b64
  zero_extend,  // b32 -> b64
  truncate,     // b64 -> b32
  vote_any,     // of a predicate, across the whole warp
};

struct Compute {
  Op op;
  Reg result;
  std::array<Operand, 3> args;
};

/// `below` is unsigned, the rest signed.
enum class Relation : uint8_t { equal, not_equal, less, not_less, below };

/// At the width of `a`.
struct Compare {
  Relation relation;
  Reg result;
  Reg a;
  Operand b;
};

enum class Special : uint8_t { thread, block, dynamic_shared_bytes, threads };

/// %tid.x, %ctaid.x, %nctaid.x, %dynamic_smem_size or %ntid.x, as b32.
struct ReadSpecial {
  Reg result;
  Special special;
};

/// A b64. Pointers are used as global addresses.
struct ReadParam {
  Reg result;
  int param = 0;
};

/// The b64 address of one of Program::globals or, with none, the b32 address of the dynamic shared
/// memory, which is a multiple of 128.
struct AddressOf {
  Reg result;
  std::optional<int> global;
};

enum class Space : uint8_t { global, shared };

/// The base is b64 for global memory and b32 for shared.
struct Address {
  Space space;
  Reg base;
  int32_t offset = 0;
};

/// 1, 2, 4, 8 or 16 bytes. Data is one b32 per word (zero-extended when narrower), or one b64.
struct Load {
  std::vector<Reg> data;
  Address address;
  int bytes = 4;
  bool non_coherent = false;
  LoadCache cache = LoadCache::standard;
};

struct Store {
  std::vector<Reg> data;
  Address address;
  int bytes = 4;
  StoreCache cache = StoreCache::standard;
};

/// prefetch.global.L2. It loads no value, but its address must lie in a view's span.
struct Prefetch {
  Address address;
};

/// atom.global.exch.b32.
struct Exchange {
  Reg result;
  Address address;
  Operand value;
};

/// cp.async of 4, 8 or 16 bytes from global to shared memory. They have arrived after AwaitCopies.
struct AsyncCopy {
  Address address;
  Address source;
  int bytes = 16;
  /// Only 16-byte copies can pass L1 by.
  bool through_l1 = false;
};

/// cp.async.wait_all, for the thread's own AsyncCopy instructions.
struct AwaitCopies {};

/// cp.async.bulk from global to shared memory. The addresses and `bytes` are multiples of 16.
struct BulkCopy {
  Address address;
  Address source;
  Reg bytes;
  Address mbarrier;
};

/// An 8-byte mbarrier in shared memory, used by one thread for one phase: init, expect the bytes of each of its
/// bulk copies, arrive, test until done, invalidate.
struct Mbarrier {
  enum class Action : uint8_t { init, expect, arrive, invalidate };
  Action action;
  Address address;
  Operand bytes = 0;
};

/// mbarrier.try_wait.parity, of the first phase.
struct TestMbarrier {
  Reg result;
  Address address;
};

/// fence.proxy.async, between ordinary accesses to shared memory and bulk copies.
struct ProxyFence {};

/// bar.sync when it waits, else bar.arrive. Whole warps execute it.
struct Barrier {
  int id = 0;
  int threads = 0;
  bool waits = true;
};

/// An index into Program::labels; as an instruction, the place it names.
struct Label {
  uint32_t id = 0;
};

struct Branch {
  Label target;
};

struct Exit {};
struct Trap {};

/// Printed on a line of its own. ASCII, and never the user's text.
struct Comment {
  std::string text;
};

struct Guard {
  Reg predicate;
  bool negated = false;
};

struct Instruction {
  std::variant<Compute, Compare, ReadSpecial, ReadParam, AddressOf, Load, Store, Prefetch, Exchange, Barrier, Label,
               Branch, Exit, Trap, Comment, AsyncCopy, AwaitCopies, BulkCopy, Mbarrier, TestMbarrier, ProxyFence>
      operation;
  std::optional<Guard> guard;
};

/// Names are hints and may repeat: the printer makes them distinct.
struct Register {
  Type type;
  std::string name;
};

/// A module variable aligned to 16: a lookup table, or the status pointer, which is visible and starts null.
struct Global {
  std::string name;
  std::vector<uint32_t> words;
  bool is_status_pointer = false;
};

/// One kernel with a one-dimensional grid and block.
struct Program {
  std::string entry;
  /// Comment lines for the top of the module.
  std::vector<std::string> header;
  /// The buffers' names, then the sizes'.
  std::vector<std::string> params;
  std::vector<Global> globals;
  std::vector<Register> registers;
  std::vector<std::string> labels;
  std::vector<Instruction> code;
  int block_threads = 0;
  /// Per thread; 0 leaves the choice to ptxas.
  int max_registers = 0;
  int shared_bytes = 0;
};

}  // namespace ptxdma::ptx
