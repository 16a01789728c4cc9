#include "ptx/syntax.hpp"

#include <charconv>

#include "ptx/opcodes.hpp"

namespace ptxdma::ptx {
namespace {

template <class Enum, size_t N>
std::string_view lookup(Enum value, const std::string_view (&spellings)[N]) {
  return spellings[static_cast<size_t>(value)];
}

// In the order of their enums. PTX puts `.nc` after a cache operator, but before an L1 or L2 hint.
constexpr std::string_view kRelations[]{"setp.eq.s", "setp.ne.s", "setp.lt.s", "setp.ge.s", "setp.lt.u"};
constexpr std::string_view kSpecials[]{"%tid.x", "%ctaid.x", "%dynamic_smem_size", "%ntid.x"};
constexpr std::string_view kSpaces[]{".global", ".shared"};
constexpr std::string_view kMbarrierActions[]{"init", "expect_tx.relaxed.cta", "arrive", "inval"};
constexpr std::string_view kStoreCaches[]{"", ".cg", ".cs", ".wt"};
constexpr std::string_view kLoadCaches[]{
    "", ".ca", ".cg", ".cs", ".L1::no_allocate", ".L1::evict_first", ".L1::evict_last", ".L2::128B", ".L2::256B"};

template <class Integer>
void append_number(std::string& out, Integer value, int base = 10) {
  std::array<char, 24> digits;
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value, base).ptr);
}

class Speller {
 public:
  Speller(const Program& program, const Names& names, Spelling& text)
      : program_(program), names_(names), head_(text.head), operands_(text.operands) {}

  void operator()(const Compute& compute) {
    const Opcode& row = opcode(compute.op);
    const Type type = type_of(compute.result);
    head_ += row.mnemonic(type);
    put(compute.result);
    for (int i = 0; i < row.arity; ++i) put(compute.args[i], row.argument_type(i, type), row.args[i].notation);
    if (compute.op == Op::vote_any) next_operand() += "0xffffffff";
  }

  void operator()(const Compare& compare) {
    const Type type = type_of(compare.a);
    const std::string_view mnemonic = lookup(compare.relation, kRelations);
    head_.append(mnemonic).append(type == Type::b64 ? "64" : "32");
    put(compare.result);
    put(compare.a);
    put(compare.b, type, mnemonic.ends_with('u') ? Notation::unsigned_decimal : Notation::signed_decimal);
  }

  void operator()(const ReadSpecial& read) {
    head_ += "mov.u32";
    put(read.result);
    next_operand() += lookup(read.special, kSpecials);
  }

  void operator()(const ReadParam& read) {
    head_ += "ld.param.u64";
    put(read.result);
    next_operand().append("[").append(names_.params.at(read.param)).append("]");
  }

  void operator()(const AddressOf& address) {
    head_ += address.global ? "mov.u64" : "mov.u32";
    put(address.result);
    next_operand() += address.global ? names_.globals.at(*address.global) : names_.shared;
  }

  void operator()(const Load& load) {
    const std::string_view cache = lookup(load.cache, kLoadCaches);
    const std::string_view non_coherent = load.non_coherent ? ".nc" : "";
    head_.append("ld").append(lookup(load.address.space, kSpaces));
    if (is_cache_hint(load.cache)) {
      head_.append(non_coherent).append(cache);
    } else {
      head_.append(cache).append(non_coherent);
    }
    head_ += access_type(load.bytes, load.data);
    put(load.data);
    put(load.address);
  }

  void operator()(const Store& store) {
    head_.append("st").append(lookup(store.address.space, kSpaces)).append(lookup(store.cache, kStoreCaches));
    head_ += access_type(store.bytes, store.data);
    put(store.address);
    put(store.data);
  }

  void operator()(const Prefetch& prefetch) {
    head_ += "prefetch.global.L2";
    put(prefetch.address);
  }

  void operator()(const Exchange& exchange) {
    head_ += "atom.global.exch.b32";
    put(exchange.result);
    put(exchange.address);
    put(exchange.value, Type::b32, Notation::signed_decimal);
  }

  void operator()(const AsyncCopy& copy) {
    head_ += copy.bytes == 16 && !copy.through_l1 ? "cp.async.cg.shared.global" : "cp.async.ca.shared.global";
    put(copy.address);
    put(copy.source);
    append_number(next_operand(), copy.bytes);
  }

  void operator()(const BulkCopy& copy) {
    head_ += "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes";
    put(copy.address);
    put(copy.source);
    put(copy.bytes);
    put(copy.mbarrier);
  }

  void operator()(const Mbarrier& mbarrier) {
    head_.append("mbarrier.").append(lookup(mbarrier.action, kMbarrierActions)).append(".shared.b64");
    if (mbarrier.action == Mbarrier::Action::arrive) next_operand() += '_';
    put(mbarrier.address);
    if (mbarrier.action == Mbarrier::Action::init) next_operand() += '1';
    if (mbarrier.action == Mbarrier::Action::expect) put(mbarrier.bytes, Type::b32, Notation::unsigned_decimal);
  }

  void operator()(const TestMbarrier& test) {
    head_ += "mbarrier.try_wait.parity.shared.b64";
    put(test.result);
    put(test.address);
    next_operand() += '0';
  }

  void operator()(const AwaitCopies&) { head_ += "cp.async.wait_all"; }
  void operator()(const ProxyFence&) { head_ += "fence.proxy.async.shared::cta"; }

  void operator()(const Barrier& barrier) {
    head_ += barrier.waits ? "bar.sync" : "bar.arrive";
    append_number(next_operand(), barrier.id);
    append_number(next_operand(), barrier.threads);
  }

  void operator()(const Branch& branch) {
    head_ += "bra";
    next_operand() += names_.labels.at(branch.target.id);
  }

  void operator()(const Label& label) { head_.append(names_.labels.at(label.id)).append(":"); }
  void operator()(const Exit&) { head_ += "ret"; }
  void operator()(const Trap&) { head_ += "trap"; }
  void operator()(const Comment& comment) { head_.append(comment.text.empty() ? "//" : "// ").append(comment.text); }

 private:
  Type type_of(Reg reg) const { return program_.registers.at(reg.id).type; }

  static std::string_view access_type(int bytes, const std::vector<Reg>& data) {
    if (data.size() > 1) return data.size() == 2 ? ".v2.b32" : ".v4.b32";
    return bytes == 1 ? ".u8" : bytes == 2 ? ".u16" : bytes == 4 ? ".b32" : ".b64";
  }

  std::string& next_operand() { return operands_.empty() ? operands_ : operands_ += ", "; }

  void put(Reg reg) { next_operand() += names_.registers[reg.id]; }

  void put(const Operand& operand, Type type, Notation notation) {
    if (const auto* reg = std::get_if<Reg>(&operand)) return put(*reg);
    const int64_t value = std::get<int64_t>(operand);
    const uint64_t bits = type == Type::b64 ? static_cast<uint64_t>(value) : static_cast<uint32_t>(value);
    std::string& out = next_operand();
    if (notation == Notation::signed_decimal) {
      append_number(out, type == Type::b64 ? value : static_cast<int32_t>(value));
    } else if (notation == Notation::hex && bits > 9) {
      append_number(out += "0x", bits, 16);
    } else {
      append_number(out, bits);
    }
  }

  void put(const std::vector<Reg>& data) {
    if (data.size() == 1) return put(data[0]);
    std::string& out = next_operand();
    for (size_t i = 0; i < data.size(); ++i) out.append(i == 0 ? "{" : ", ").append(names_.registers[data[i].id]);
    out += '}';
  }

  void put(const Address& address) {
    std::string& out = next_operand().append("[").append(names_.registers[address.base.id]);
    // ptxas reads `[%a+-4]`, but not `[%a-4]`.
    if (address.offset != 0) append_number(out += '+', address.offset);
    out += ']';
  }

  const Program& program_;
  const Names& names_;
  std::string& head_;
  std::string& operands_;
};

}  // namespace

bool is_cache_hint(LoadCache cache) { return lookup(cache, kLoadCaches).starts_with(".L"); }

void spell(const Instruction& instruction, const Program& program, const Names& names, Spelling& text) {
  text.head.clear();
  text.operands.clear();
  if (const auto& guard = instruction.guard) {
    text.head.append(guard->negated ? "@!" : "@").append(names.registers[guard->predicate.id]).append(" ");
  }
  std::visit(Speller(program, names, text), instruction.operation);
}

std::string quote(const Instruction& instruction, const Program& program) {
  Spelling text;
  spell(instruction, program, choose_names(program), text);
  return text.operands.empty() ? text.head : text.head + ' ' + text.operands;
}

}  // namespace ptxdma::ptx
