#include <algorithm>
#include <numeric>

#include "ptx/opcodes.hpp"
#include "ptx/passes.hpp"

namespace ptxdma::ptx {

int register_pressure(const Program& program) {
  constexpr size_t kNever = SIZE_MAX;
  std::vector<size_t> first(program.registers.size(), kNever);
  std::vector<size_t> last(program.registers.size(), 0);
  for (size_t at = 0; at < program.code.size(); ++at) {
    // Parameters stay in constant memory.
    if (std::holds_alternative<ReadParam>(program.code[at].operation)) continue;
    for_each_result(program.code[at], [&](Reg reg) { first[reg.id] = std::min(first[reg.id], at); });
    for_each_source(program.code[at], [&](Reg reg) { last[reg.id] = at; });
  }
  std::vector<int> change(program.code.size() + 1);
  for (size_t id = 0; id < first.size(); ++id) {
    const Type type = program.registers[id].type;
    if (first[id] >= last[id] || type == Type::pred) continue;
    const int words = type == Type::b64 ? 2 : 1;
    change[first[id]] += words;
    change[last[id]] -= words;
  }
  std::partial_sum(change.begin(), change.end(), change.begin());
  return std::ranges::max(change);
}

}  // namespace ptxdma::ptx
