#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "arithmetic.hpp"
#include "ptx/opcodes.hpp"
#include "ptx/passes.hpp"
#include "ptxdma/errors.hpp"
#include "ptxdma/launch_limits.hpp"

namespace ptxdma::ptx {
namespace {

bool is_printable_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool is_whole_warps(int threads, int most) { return threads > 0 && threads <= most && threads % kWarp == 0; }

class Validator {
 public:
  explicit Validator(const Program& program)
      : program_(program), placements_(program.labels.size()), origins_(program.registers.size()) {}

  void run() {
    check_module();
    for (at_ = 0; *at_ < program_.code.size(); ++*at_) survey(program_.code[*at_]);
    for (at_ = 0; *at_ < program_.code.size(); ++*at_) {
      const Instruction& instruction = program_.code[*at_];
      if (instruction.guard) expect(instruction.guard->predicate, Type::pred, "the guard");
      std::visit([this](const auto& operation) { check(operation); }, instruction.operation);
    }
  }

 private:
  /// Only a register that holds nothing but a variable's address has a known alignment.
  enum class Origin : uint8_t { unassigned, variable, computed };

  template <class... Args>
  void require(bool holds, fmt::format_string<const Args&...> rule, const Args&... args) const {
    if (holds) [[likely]] {
      return;
    }
    refuse(fmt::format(rule, args...));
  }

  [[noreturn]] void refuse(const std::string& rule) const {
    const std::string place = at_ ? fmt::format(", instruction {}", *at_) : "";
    throw InternalError(fmt::format("invalid program {}{}: {}", program_.entry, place, rule));
  }

  void check_module() const {
    require(!program_.entry.empty(), "the entry has no name");
    require(is_whole_warps(program_.block_threads, kMaxBlockThreads),
            "a block of {} threads is not whole warps up to {}", program_.block_threads, kMaxBlockThreads);
    require(program_.shared_bytes >= 0, "shared_bytes is {}", program_.shared_bytes);
    require(std::ranges::all_of(program_.header, is_printable_ascii), "the header is not printable ASCII");
    require(std::ranges::count_if(program_.globals, &Global::is_status_pointer) <= 1, "it has two status pointers");
    for (const Global& global : program_.globals) {
      require(global.is_status_pointer || !global.words.empty(), "the table {} is empty", global.name);
    }
  }

  void survey(const Instruction& instruction) {
    const bool is_variable = std::holds_alternative<AddressOf>(instruction.operation);
    for_each_result(instruction, [&](Reg reg) {
      declaration(reg);
      origins_[reg.id] = std::max(origins_[reg.id], is_variable ? Origin::variable : Origin::computed);
    });
    const auto* label = std::get_if<Label>(&instruction.operation);
    if (label) ++placements_[index_of(*label)];
    require(!instruction.guard || !(label || std::holds_alternative<Comment>(instruction.operation)),
            "a label or comment takes no guard");
  }

  const Register& declaration(Reg reg) const {
    require(reg.id < program_.registers.size(), "register {} does not exist", reg.id);
    return program_.registers[reg.id];
  }

  size_t index_of(Label label) const {
    require(label.id < program_.labels.size(), "label {} does not exist", label.id);
    return label.id;
  }

  void expect(const Operand& operand, Type type, std::string_view user) const {
    if (const auto* value = std::get_if<int64_t>(&operand)) {
      return require(type != Type::pred || *value == 0 || *value == 1, "{} needs 0 or 1, not {}", user, *value);
    }
    const Register& reg = declaration(std::get<Reg>(operand));
    if (reg.type != type) {
      refuse(fmt::format("{} needs a {}, but %{} is a {}", user, name_of(type), reg.name, name_of(reg.type)));
    }
  }

  void check_address(const Address& address, int bytes) const {
    const bool is_global = address.space == Space::global;
    expect(address.base, is_global ? Type::b64 : Type::b32, is_global ? "a global address" : "a shared address");
    require(origins_[address.base.id] != Origin::variable || address.offset % bytes == 0,
            "offset {} from a variable is misaligned for {} bytes", address.offset, bytes);
  }

  void check_access(const std::vector<Reg>& data, const Address& address, int bytes, bool has_qualifier) const {
    require(bytes <= 16 && bytes > 0 && std::has_single_bit(static_cast<unsigned>(bytes)),
            "an access moves 1, 2, 4, 8 or 16 bytes, not {}", bytes);
    require(address.space == Space::global || !has_qualifier, "a shared access takes no cache qualifier");
    check_address(address, bytes);
    if (bytes == 8 && data.size() == 1) return expect(data[0], Type::b64, "an 8-byte access with one register");
    const size_t words = (bytes + 3) / 4;
    require(data.size() == words, "an access of {} bytes needs {} registers, not {}", bytes, words, data.size());
    for (Reg reg : data) expect(reg, Type::b32, "an access's data");
  }

  void check(const Compute& compute) const {
    const Opcode& row = opcode(compute.op);
    const Register& result = declaration(compute.result);
    require(!row.mnemonic(result.type).empty(), "{} cannot give the {} %{}", row.name, name_of(result.type),
            result.name);
    for (int i = 0; i < row.arity; ++i) expect(compute.args[i], row.argument_type(i, result.type), row.name);
    if (compute.op == Op::div) require(compute.args[1] != Operand(int64_t{0}), "it divides by zero");
  }

  void check(const Compare& compare) const {
    const Register& a = declaration(compare.a);
    require(a.type != Type::pred, "a comparison takes no predicate such as %{}", a.name);
    expect(compare.result, Type::pred, "a comparison's result");
    expect(compare.b, a.type, "the comparison");
  }

  void check(const ReadSpecial& read) const { expect(read.result, Type::b32, "a special register"); }

  void check(const ReadParam& read) const {
    require(static_cast<size_t>(read.param) < program_.params.size(), "parameter {} does not exist", read.param);
    expect(read.result, Type::b64, "a parameter");
  }

  void check(const AddressOf& address) const {
    if (!address.global) return expect(address.result, Type::b32, "the address of shared memory");
    require(static_cast<size_t>(*address.global) < program_.globals.size(), "global {} does not exist",
            *address.global);
    expect(address.result, Type::b64, "the address of a global");
  }

  void check(const Load& load) const {
    check_access(load.data, load.address, load.bytes, load.non_coherent || load.cache != LoadCache::standard);
    for (Reg reg : load.data) {
      require(std::ranges::count(load.data, reg) == 1, "a load assigns %{} twice", declaration(reg).name);
    }
  }

  void check(const Store& store) const {
    check_access(store.data, store.address, store.bytes, store.cache != StoreCache::standard);
  }

  void check(const Prefetch& prefetch) const {
    require(prefetch.address.space == Space::global, "a prefetch needs a global address");
    check_address(prefetch.address, 1);
  }

  void check(const Exchange& exchange) const {
    require(exchange.address.space == Space::global, "an exchange needs a global address");
    check_address(exchange.address, 4);
    expect(exchange.result, Type::b32, "an exchange");
    expect(exchange.value, Type::b32, "an exchange");
  }

  void check_copy(const Address& to, const Address& from, int bytes) const {
    require(to.space == Space::shared && from.space == Space::global, "a copy goes from global to shared memory");
    check_address(to, bytes);
    check_address(from, bytes);
  }

  void check_mbarrier(const Address& address) const {
    require(address.space == Space::shared, "an mbarrier needs a shared address");
    check_address(address, 8);
  }

  void check(const AsyncCopy& copy) const {
    require(copy.bytes == 4 || copy.bytes == 8 || copy.bytes == 16, "cp.async moves 4, 8 or 16 bytes, not {}",
            copy.bytes);
    check_copy(copy.address, copy.source, copy.bytes);
  }

  void check(const BulkCopy& copy) const {
    check_copy(copy.address, copy.source, 16);
    expect(copy.bytes, Type::b32, "a bulk copy's size");
    check_mbarrier(copy.mbarrier);
  }

  void check(const Mbarrier& mbarrier) const {
    check_mbarrier(mbarrier.address);
    expect(mbarrier.bytes, Type::b32, "an mbarrier's bytes");
  }

  void check(const TestMbarrier& test) const {
    check_mbarrier(test.address);
    expect(test.result, Type::pred, "an mbarrier's test");
  }

  void check(const AwaitCopies&) const {}
  void check(const ProxyFence&) const {}

  void check(const Barrier& barrier) const {
    require(barrier.id >= 0 && barrier.id < kBarrierIds, "barrier ids end at {}, not {}", kBarrierIds - 1, barrier.id);
    require(is_whole_warps(barrier.threads, program_.block_threads),
            "a barrier for {} threads is not whole warps up to the block's {}", barrier.threads,
            program_.block_threads);
  }

  void check(const Label& label) const {
    const int count = placements_[index_of(label)];
    require(count == 1, "the label {} is placed {} times", program_.labels[label.id], count);
  }

  void check(const Branch& branch) const { check(branch.target); }
  void check(const Comment& comment) const {
    require(is_printable_ascii(comment.text), "a comment is not printable ASCII");
  }
  void check(const Exit&) const {}
  void check(const Trap&) const {}

  const Program& program_;
  std::vector<int> placements_;
  std::vector<Origin> origins_;
  std::optional<size_t> at_;
};

}  // namespace

void validate(const Program& program) { Validator(program).run(); }

}  // namespace ptxdma::ptx
