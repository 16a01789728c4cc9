#include "ptx/names.hpp"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <unordered_map>

#include "ptx/opcodes.hpp"
#include "spec/names.hpp"

namespace ptxdma::ptx {
namespace {

/// Every special register starts with one of these, so no numbered variant of another hint is special.
constexpr std::string_view kSpecialPrefixes[]{
    "aggr_smem", "clock",  "cluster",     "ctaid",         "current_graph", "dynamic_smem", "envreg",    "globaltimer",
    "gridid",    "laneid", "is_explicit", "lanemask",      "nclusterid",    "nctaid",       "nsmid",     "ntid",
    "nwarpid",   "pm",     "smid",        "reserved_smem", "tid",           "warpid",       "total_smem"};

bool looks_special(std::string_view hint) {
  return std::ranges::any_of(kSpecialPrefixes, [&](std::string_view prefix) { return hint.starts_with(prefix); });
}

std::string identifier(std::string_view prefix, std::string_view hint) {
  std::string name(prefix);
  for (char c : hint) {
    const bool allowed = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    name += allowed ? c : '_';
  }
  return name;
}

/// Hands out `name`, then `name_2`, `name_3` and so on.
class Scope {
 public:
  explicit Scope(size_t expected_names) { last_suffix_.reserve(expected_names); }

  std::string claim(const std::string& name) {
    const auto [entry, is_new] = last_suffix_.try_emplace(name, 1);
    if (is_new) return name;
    int& suffix = entry->second;
    for (;;) {
      std::string numbered = name + '_';
      numbered += std::to_string(++suffix);
      if (last_suffix_.try_emplace(numbered, 1).second) return numbered;
    }
  }

 private:
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<std::string, int> last_suffix_{&arena_};
};

/// Numbered in order of appearance, so that the text counts up with no gaps.
std::vector<std::string> name_registers(const Program& program) {
  std::vector<std::string> names(program.registers.size());
  Scope scope(names.size());
  const auto name = [&](Reg reg) {
    if (!names.at(reg.id).empty()) return;
    const std::string& hint = program.registers[reg.id].name;
    constexpr std::array kUnnamed{"%p", "%r", "%rd"};
    const char* unnamed = kUnnamed.at(static_cast<size_t>(program.registers[reg.id].type));
    names[reg.id] = scope.claim(identifier(hint.empty() ? unnamed : looks_special(hint) ? "%my_" : "%", hint));
  };
  for (const Instruction& instruction : program.code) {
    for_each_source(instruction, name);
    for_each_result(instruction, name);
  }
  return names;
}

}  // namespace

Names choose_names(const Program& program) {
  Names names{.registers = name_registers(program)};
  Scope scope(program.params.size() + program.labels.size());
  for (std::string_view word : kReservedNames) scope.claim(std::string(word));
  scope.claim(std::string(kStatusSymbol));
  scope.claim(program.entry);
  for (const std::string& param : program.params) names.params.push_back(scope.claim(identifier("param_", param)));
  for (const Global& global : program.globals) {
    names.globals.push_back(global.is_status_pointer ? std::string(kStatusSymbol)
                                                     : scope.claim(identifier(program.entry + '_', global.name)));
  }
  names.shared = scope.claim(program.entry + "_shared");

  names.labels.resize(program.labels.size());
  for (const Instruction& instruction : program.code) {
    if (const auto* label = std::get_if<Label>(&instruction.operation)) {
      const std::string& hint = program.labels.at(label->id);
      names.labels[label->id] = scope.claim(identifier("$", hint.empty() ? "label" : hint));
    }
  }
  return names;
}

}  // namespace ptxdma::ptx
