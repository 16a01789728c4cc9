#include <algorithm>

#include "ptx/opcodes.hpp"
#include "ptx/passes.hpp"

namespace ptxdma::ptx {
namespace {

/// Whether nothing but its results can tell that the instruction ran.
bool is_pure(const Instruction& instruction) {
  bool has_result = false;
  for_each_result(instruction, [&](Reg) { has_result = true; });
  return has_result && !std::holds_alternative<Exchange>(instruction.operation);
}

/// A register may be assigned many times, so a use keeps every assignment to it.
std::vector<bool> find_live(const Program& program) {
  // Each register's assignments, as linked lists in one array.
  struct Assignment {
    size_t instruction;
    int previous;
  };
  std::vector<Assignment> assignments;
  std::vector<int> last_assignment(program.registers.size(), -1);
  std::vector<size_t> pending;
  for (size_t at = 0; at < program.code.size(); ++at) {
    if (!is_pure(program.code[at])) pending.push_back(at);
    for_each_result(program.code[at], [&](Reg reg) {
      assignments.push_back({at, last_assignment.at(reg.id)});
      last_assignment[reg.id] = static_cast<int>(assignments.size()) - 1;
    });
  }

  std::vector<bool> live(program.code.size());
  while (!pending.empty()) {
    const size_t at = pending.back();
    pending.pop_back();
    if (live[at]) continue;
    live[at] = true;
    for_each_source(program.code[at], [&](Reg reg) {
      for (int& next = last_assignment.at(reg.id); next >= 0; next = assignments[next].previous) {
        pending.push_back(assignments[next].instruction);
      }
    });
  }
  return live;
}

void unmark_unnamed_labels(const Program& program, std::vector<bool>& live) {
  std::vector<bool> named(program.labels.size());
  for (const Instruction& instruction : program.code) {
    if (const auto* branch = std::get_if<Branch>(&instruction.operation)) named.at(branch->target.id) = true;
  }
  for (size_t at = 0; at < program.code.size(); ++at) {
    if (const auto* label = std::get_if<Label>(&program.code[at].operation)) live[at] = named.at(label->id);
  }
}

template <class Item>
void keep_marked(std::vector<Item>& items, const std::vector<bool>& marked) {
  size_t kept = 0;
  for (size_t at = 0; at < items.size(); ++at) {
    if (!marked[at]) continue;
    if (kept != at) items[kept] = std::move(items[at]);
    ++kept;
  }
  items.resize(kept);
}

void remove_unused_globals(Program& program) {
  std::vector<int*> references;
  for (Instruction& instruction : program.code) {
    auto* address = std::get_if<AddressOf>(&instruction.operation);
    if (address && address->global) references.push_back(&*address->global);
  }
  // The runtime looks the status pointer up whether or not the code still reads it.
  std::vector<bool> used;
  for (const Global& global : program.globals) used.push_back(global.is_status_pointer);
  for (const int* global : references) used.at(*global) = true;
  for (int* global : references) *global = static_cast<int>(std::count(used.begin(), used.begin() + *global, true));
  keep_marked(program.globals, used);
}

}  // namespace

void remove_dead_code(Program& program) {
  std::vector<bool> live = find_live(program);
  unmark_unnamed_labels(program, live);
  keep_marked(program.code, live);
  remove_unused_globals(program);
}

}  // namespace ptxdma::ptx
