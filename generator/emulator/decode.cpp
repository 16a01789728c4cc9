#include "emulator/decode.hpp"

#include <numeric>

#include "ptx/syntax.hpp"
#include "ptxdma/errors.hpp"

namespace ptxdma::emulator {
namespace {

using ptx::Type;

const ptx::Instruction kFinalExit{ptx::Exit{}};

template <class T>
const void* add_row(std::deque<Lanes<T>>& rows, uint64_t value) {
  rows.emplace_back().fill(static_cast<T>(value));
  return &rows.back();
}

}  // namespace

DecodedProgram::DecodedProgram(const ptx::Program& program, const LaunchValues& launch)
    : program_(program), thread_slot_(static_cast<Slot>(program.registers.size())), block_slot_(thread_slot_ + 1) {
  std::vector<uint32_t> step_of_label(program.labels.size());
  steps_.reserve(program.code.size() + 1);
  for (const ptx::Instruction& instruction : program.code) {
    if (const auto* label = std::get_if<ptx::Label>(&instruction.operation)) {
      step_of_label[label->id] = static_cast<uint32_t>(steps_.size());
    } else if (!std::holds_alternative<ptx::Comment>(instruction.operation)) {
      steps_.push_back(decode(instruction, launch));
    }
  }
  steps_.push_back({&kFinalExit});
  for (Step& step : steps_) {
    if (const auto* branch = std::get_if<ptx::Branch>(&step.instruction->operation)) {
      step.target = step_of_label[branch->target.id];
    }
  }
}

Step DecodedProgram::decode(const ptx::Instruction& instruction, const LaunchValues& launch) {
  Step step{&instruction};
  const auto type_of = [&](ptx::Reg reg) { return program_.registers[reg.id].type; };
  const auto move = [&](ptx::Reg result, Slot from) {
    step.arithmetic = arithmetic_for(ptx::Op::mov, type_of(result));
    step.operands = {result.id, {from}};
  };
  std::visit(ptx::Overloaded{
                 [&](const ptx::Compute& compute) {
                   const ptx::Opcode& row = ptx::opcode(compute.op);
                   const Type type = type_of(compute.result);
                   step.arithmetic = arithmetic_for(compute.op, type);
                   step.converges = compute.op == ptx::Op::vote_any;
                   step.operands.result = compute.result.id;
                   for (int i = 0; i < row.arity; ++i) {
                     step.operands.args[i] = slot_of(compute.args[i], row.argument_type(i, type));
                   }
                 },
                 [&](const ptx::Compare& compare) {
                   step.arithmetic = arithmetic_for(compare.relation, type_of(compare.a));
                   step.operands = {compare.result.id, {compare.a.id, slot_of(compare.b, type_of(compare.a))}};
                 },
                 [&](const ptx::ReadSpecial& read) { move(read.result, special_slot(read.special, launch)); },
                 [&](const ptx::ReadParam& read) { move(read.result, constant(launch.params[read.param], Type::b64)); },
                 [&](const ptx::AddressOf& address) {
                   const uint64_t value =
                       address.global ? launch.global_addresses[*address.global] : launch.shared_address;
                   move(address.result, constant(value, type_of(address.result)));
                 },
                 [&](const ptx::Exchange& exchange) { step.operands.args[0] = slot_of(exchange.value, Type::b32); },
                 [&](const ptx::Mbarrier& mbarrier) { step.operands.args[0] = slot_of(mbarrier.bytes, Type::b32); },
                 [&](const ptx::Barrier&) { step.converges = true; },
                 [](const auto&) {},
             },
             instruction.operation);
  return step;
}

Slot DecodedProgram::slot_of(const ptx::Operand& operand, Type type) {
  const auto* reg = std::get_if<ptx::Reg>(&operand);
  return reg ? reg->id : constant(static_cast<uint64_t>(std::get<int64_t>(operand)), type);
}

Slot DecodedProgram::special_slot(ptx::Special special, const LaunchValues& launch) {
  switch (special) {
    case ptx::Special::thread:
      return thread_slot_;
    case ptx::Special::block:
      return block_slot_;
    case ptx::Special::threads:
      return constant(program_.block_threads, Type::b32);
    case ptx::Special::dynamic_shared_bytes:
      return constant(launch.dynamic_shared_bytes, Type::b32);
  }
  throw InternalError("the emulator met an unknown special register");
}

Slot DecodedProgram::constant(uint64_t value, Type type) {
  const bool is_wide = type == Type::b64;
  const Slot next = block_slot_ + 1 + static_cast<Slot>(constants_.size());
  const auto [entry, is_new] = constant_slots_.try_emplace({value, is_wide}, next);
  if (is_new) constants_.push_back(is_wide ? add_row(wide_constants_, value) : add_row(narrow_constants_, value));
  return entry->second;
}

std::string DecodedProgram::quote(uint32_t step) const {
  return '`' + ptx::quote(*steps_[step].instruction, program_) + '`';
}

RegisterFile DecodedProgram::make_registers() const { return {block_slot_ + size_t{1}, constants_}; }

void DecodedProgram::start_warp(RegisterFile& registers, uint32_t block, int warp) const {
  registers.reset();
  Lanes<uint32_t> values;
  std::iota(values.begin(), values.end(), warp * kWarp);
  registers.write(thread_slot_, kAllLanes, values);
  values.fill(block);
  registers.write(block_slot_, kAllLanes, values);
}

}  // namespace ptxdma::emulator
