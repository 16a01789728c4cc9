#pragma once

#include <array>
#include <string_view>
#include <type_traits>

#include "ptx/program.hpp"

namespace ptxdma::ptx {

inline constexpr int kBarrierIds = 16;

/// How an immediate is best read.
enum class Notation : uint8_t { signed_decimal, unsigned_decimal, hex };

/// One row of the opcode table.
struct Opcode {
  struct Argument {
    /// With none, the result's type.
    std::optional<Type> type;
    Notation notation = Notation::signed_decimal;
  };
  Op op;
  std::string_view name;
  /// By the result's Type; empty where PTX has no such instruction.
  std::array<std::string_view, 3> mnemonics;
  int arity;
  std::array<Argument, 3> args;

  std::string_view mnemonic(Type result) const { return mnemonics.at(static_cast<size_t>(result)); }
  Type argument_type(int position, Type result) const { return args.at(position).type.value_or(result); }
};

const Opcode& opcode(Op op);
std::string_view name_of(Type type);

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};
template <class... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

/// Calls `use` with each register that the instruction reads, its guard included.
template <class Use>
void for_each_source(const Instruction& instruction, Use use) {
  const auto use_operand = [&](const Operand& operand) {
    if (const auto* reg = std::get_if<Reg>(&operand)) use(*reg);
  };
  if (instruction.guard) use(instruction.guard->predicate);
  std::visit(
      [&]<class Operation>(const Operation& operation) {
        if constexpr (requires { operation.address; }) use(operation.address.base);
        if constexpr (requires { operation.source; }) use(operation.source.base);
        if constexpr (std::is_same_v<Operation, BulkCopy>) {
          use(operation.bytes);
          use(operation.mbarrier.base);
        } else if constexpr (std::is_same_v<Operation, Mbarrier>) {
          use_operand(operation.bytes);
        } else if constexpr (std::is_same_v<Operation, Compute>) {
          const int arity = opcode(operation.op).arity;
          for (int i = 0; i < arity; ++i) use_operand(operation.args[i]);
        } else if constexpr (std::is_same_v<Operation, Compare>) {
          use(operation.a);
          use_operand(operation.b);
        } else if constexpr (std::is_same_v<Operation, Store>) {
          for (Reg reg : operation.data) use(reg);
        } else if constexpr (std::is_same_v<Operation, Exchange>) {
          use_operand(operation.value);
        }
      },
      instruction.operation);
}

/// Calls `define` with each register that the instruction assigns.
template <class Define>
void for_each_result(const Instruction& instruction, Define define) {
  std::visit(
      [&]<class Operation>(const Operation& operation) {
        if constexpr (requires { operation.result; }) {
          define(operation.result);
        } else if constexpr (std::is_same_v<Operation, Load>) {
          for (Reg reg : operation.data) define(reg);
        }
      },
      instruction.operation);
}

}  // namespace ptxdma::ptx
