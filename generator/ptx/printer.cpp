#include "ptx/printer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "ptx/names.hpp"
#include "ptx/opcodes.hpp"
#include "ptx/syntax.hpp"
#include "ptxdma/errors.hpp"

namespace ptxdma::ptx {
namespace {

constexpr std::string_view kIndent = "    ";
constexpr size_t kLineWidth = 100;

template <class Operation, class Test>
bool contains(const Program& program, Test test) {
  return std::ranges::any_of(program.code, [&](const Instruction& instruction) {
    const auto* operation = std::get_if<Operation>(&instruction.operation);
    return operation && test(*operation);
  });
}

void check_fits(const Program& program, Target target) {
  // A launch picks its status record by asking for more shared memory.
  const bool reports = std::ranges::any_of(program.globals, &Global::is_status_pointer);
  const int shared_bytes = program.shared_bytes + (reports ? kStatusRecords - 1 : 0);
  if (shared_bytes > target.max_shared_bytes()) {
    throw InputError(
        fmt::format("the kernel needs {} bytes of shared memory, and sm_{} has {}; lower the schedule's stages, "
                    "dma_warps or bytes_per_thread, or choose a target with more",
                    shared_bytes, target.arch, target.max_shared_bytes()));
  }
  if (target.arch < 80 && contains<Load>(program, [](const Load& load) { return load.cache == LoadCache::l2_256; })) {
    throw InputError(
        fmt::format("schedule.load_cache: \"l2_256\" needs sm_80 or newer, not sm_{}; use \"l2_128\" or a newer target",
                    target.arch));
  }
}

/// Comma-separated items, wrapped so that each line starts under the first item.
class WrappedList {
 public:
  WrappedList(std::string& out, std::string opening, std::string_view closing)
      : out_(out), opening_(std::move(opening)), closing_(closing) {}

  void add(std::string_view item) {
    if (column_ == 0) {
      out_ += opening_;
      column_ = opening_.size();
    } else if (column_ + item.size() + 3 > kLineWidth) {
      column_ = opening_.size();
      out_.append(",\n").append(column_, ' ');
    } else {
      out_ += ", ";
      column_ += 2;
    }
    out_ += item;
    column_ += item.size();
  }

  /// A list with no items leaves no text.
  void finish() {
    if (column_ != 0) out_ += closing_;
  }

 private:
  std::string& out_;
  std::string opening_;
  std::string_view closing_;
  size_t column_ = 0;
};

void print_preamble(std::string& out, const Program& program, Target target) {
  for (const std::string& line : program.header) out.append(line.empty() ? "//" : "// ").append(line).append("\n");
  if (!program.header.empty()) out += '\n';
  const int version = ptx_version(program, target);
  out += fmt::format(".version {}.{}\n.target sm_{}\n.address_size 64\n\n", version / 10, version % 10, target.arch);
}

void print_variables(std::string& out, const Program& program, const Names& names) {
  for (size_t i = 0; i < program.globals.size(); ++i) {
    const Global& global = program.globals[i];
    if (global.is_status_pointer) {
      out += fmt::format(".visible .global .align 16 .u64 {} = 0;\n\n", names.globals[i]);
      continue;
    }
    out += fmt::format(".global .align 16 .b32 {}[{}] = {{\n", names.globals[i], global.words.size());
    WrappedList words(out, std::string(kIndent), "\n};\n\n");
    for (uint32_t word : global.words) words.add(fmt::format("{:#010x}", word));
    words.finish();
  }
  if (contains<AddressOf>(program, [](const AddressOf& address) { return !address.global; })) {
    out += fmt::format(".extern .shared .align 128 .b8 {}[];\n\n", names.shared);
  }
}

void print_signature(std::string& out, const Program& program, const Names& names) {
  out += fmt::format(".visible .entry {}(", program.entry);
  for (size_t i = 0; i < names.params.size(); ++i) {
    out += fmt::format("{}\n{}.param .u64 {}", i == 0 ? "" : ",", kIndent, names.params[i]);
  }
  out += ")\n";
  if (program.max_registers > 0) out += fmt::format(".maxnreg {}\n", program.max_registers);
}

void print_registers(std::string& out, const Program& program, const Names& names) {
  for (Type type : {Type::pred, Type::b32, Type::b64}) {
    WrappedList list(out, fmt::format("{}.reg .{:<5}", kIndent, name_of(type)), ";\n");
    for (size_t id = 0; id < program.registers.size(); ++id) {
      if (program.registers[id].type == type && !names.registers[id].empty()) list.add(names.registers[id]);
    }
    list.finish();
  }
}

bool is_heading(const Instruction& instruction) {
  return std::holds_alternative<Label>(instruction.operation) || std::holds_alternative<Comment>(instruction.operation);
}

void print_aligned(std::string& out, std::span<const Spelling> lines) {
  size_t width = 15;
  for (const Spelling& line : lines) width = std::max(width, line.head.size());
  for (const Spelling& line : lines) {
    out.append(kIndent).append(line.head);
    if (!line.operands.empty()) out.append(width + 1 - line.head.size(), ' ').append(line.operands);
    out += ";\n";
  }
}

/// Labels and comments head paragraphs, within which operands line up.
void print_code(std::string& out, const Program& program, const Names& names) {
  Spelling heading;
  std::vector<Spelling> lines;
  for (auto next = program.code.begin(); next != program.code.end();) {
    out += '\n';
    for (; next != program.code.end() && is_heading(*next); ++next) {
      spell(*next, program, names, heading);
      out.append(std::holds_alternative<Label>(next->operation) ? "" : kIndent).append(heading.head).append("\n");
    }
    size_t count = 0;
    for (; next != program.code.end() && !is_heading(*next); ++next, ++count) {
      if (count == lines.size()) lines.emplace_back();
      spell(*next, program, names, lines[count]);
    }
    print_aligned(out, std::span(lines).first(count));
  }
  const bool ends_in_exit = !program.code.empty() && std::holds_alternative<Exit>(program.code.back().operation) &&
                            !program.code.back().guard;
  if (!ends_in_exit) out.append(kIndent).append("ret;\n");
}

}  // namespace

int ptx_version(const Program& program, Target target) {
  const bool has_cache_hints = contains<Load>(program, [](const Load& load) { return is_cache_hint(load.cache); });
  const bool has_bulk = contains<BulkCopy>(program, [](const BulkCopy&) { return true; });
  return std::max({target.first_ptx_version(), has_cache_hints ? 74 : 0, has_bulk ? 80 : 0});
}

std::string print(const Program& program, Target target) {
  check_fits(program, target);
  const Names names = choose_names(program);
  std::string out;
  out.reserve(80 * program.code.size());
  print_preamble(out, program, target);
  print_variables(out, program, names);
  print_signature(out, program, names);
  out += "{\n";
  print_registers(out, program, names);
  print_code(out, program, names);
  out += "}\n";
  return out;
}

}  // namespace ptxdma::ptx
