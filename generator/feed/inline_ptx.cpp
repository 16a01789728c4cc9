#include "feed/inline_ptx.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

#include "ptx/opcodes.hpp"
#include "ptx/passes.hpp"
#include "ptx/syntax.hpp"

namespace ptxdma::feed {
namespace {

constexpr std::string_view kIndent = "        ";
constexpr size_t kRegistersPerLine = 6;

/// In an `asm` statement a lone % starts an operand's number.
std::string escaped(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    result += text[at];
    if (text[at] == '%' && std::isdigit(text[at + 1]) == 0) result += '%';
  }
  return result;
}

/// The loads of `start` have no reader in their own program, so they get one for the time being.
void remove_dead_code_but(ptx::Program& program, const Ports& ports) {
  for (const ptx::Reg word : ports.data)
    program.code.push_back({ptx::Store{{word}, {ptx::Space::shared, ports.stage}}});
  ptx::remove_dead_code(program);
  program.code.resize(program.code.size() - ports.data.size());
}

class Statement {
 public:
  explicit Statement(const ptx::Program& program) : program_(program), names_(ptx::choose_names(program)) {}

  /// Outputs come first.
  void bind(ptx::Reg reg, const std::string& variable, bool is_output = false) {
    std::string& name = names_.registers[reg.id];
    if (name.empty()) return;
    const char* constraint = is_output ? "=r" : program_.registers[reg.id].type == ptx::Type::b64 ? "l" : "r";
    name = add_operand(is_output ? outputs_ : inputs_, constraint, variable);
  }

  void bind_parameters(const Signature& signature) {
    for (const ptx::Instruction& instruction : program_.code) {
      if (const auto* read = std::get_if<ptx::ReadParam>(&instruction.operation)) {
        const std::string& name = program_.params[read->param];
        const bool is_buffer = read->param < std::ssize(signature.buffers);
        bind(read->result, "arguments." + (is_buffer ? pointer_member(name) : size_member(name)));
      } else if (std::holds_alternative<ptx::AddressOf>(instruction.operation)) {
        names_.globals.front() = add_operand(inputs_, "l", fmt::format("__cvta_generic_to_global(&{})", kStatusSymbol));
      }
    }
  }

  std::string text() const {
    std::string out = "    asm volatile(\n" + line("{");
    for (const ptx::Type type : {ptx::Type::pred, ptx::Type::b32, ptx::Type::b64}) out += declarations(type);
    ptx::Spelling spelling;
    for (const ptx::Instruction& instruction : program_.code) {
      if (std::holds_alternative<ptx::ReadParam>(instruction.operation)) continue;
      ptx::spell(instruction, program_, names_, spelling);
      if (std::holds_alternative<ptx::Comment>(instruction.operation)) {
        out += fmt::format("{}{}\n", kIndent, spelling.head);
      } else if (std::holds_alternative<ptx::Label>(instruction.operation)) {
        out += line(spelling.head);
      } else {
        out += line(fmt::format("  {:<15} {};", spelling.head, spelling.operands));
      }
    }
    return out + line("}") +
           fmt::format("{0}: {1}\n{0}: {2}\n{0}: \"memory\");\n", kIndent, fmt::join(outputs_, ", "),
                       fmt::join(inputs_, ", "));
  }

 private:
  static std::string line(std::string_view text) { return fmt::format("{}\"{}\\n\"\n", kIndent, escaped(text)); }

  std::string add_operand(std::vector<std::string>& list, std::string_view constraint, std::string_view variable) {
    list.push_back(fmt::format("\"{}\"({})", constraint, variable));
    return fmt::format("%{}", outputs_.size() + inputs_.size() - 1);
  }

  std::string declarations(ptx::Type type) const {
    std::vector<std::string_view> own;
    for (size_t id = 0; id < program_.registers.size(); ++id) {
      const std::string& name = names_.registers[id];
      if (program_.registers[id].type == type && !name.empty() && std::isdigit(name[1]) == 0) own.push_back(name);
    }
    std::string out;
    for (auto next = own.begin(); next != own.end();) {
      const auto first = next;
      next += std::min<ptrdiff_t>(kRegistersPerLine, own.end() - next);
      out += line(fmt::format("  .reg .{} {};", ptx::name_of(type), fmt::join(first, next, ", ")));
    }
    return out;
  }

  const ptx::Program& program_;
  ptx::Names names_;
  std::vector<std::string> outputs_;
  std::vector<std::string> inputs_;
};

}  // namespace

std::string pointer_member(const std::string& buffer) { return buffer + "_ptr"; }
std::string size_member(const std::string& size) { return size + "_size"; }

std::string inline_ptx(const FeedSpec& spec, const Plan& plan, const FeedPlan& feed, Phase phase) {
  ptx::Program program = empty_program(spec.name, spec.signature, plan.threads, plan.shared_bytes);
  lower::Builder builder(program);
  const Ports ports(builder, feed);
  emit_phase(builder, spec.signature, feed, phase, ports);
  remove_dead_code_but(program, ports);
  ptx::validate(program);
  if (program.code.empty()) return {};

  Statement statement(program);
  for (size_t k = 0; k < ports.data.size(); ++k) {
    statement.bind(ports.data[k], fmt::format("data[{}]", k), phase == Phase::start);
  }
  for (size_t k = 0; k < ports.origin.size(); ++k) statement.bind(ports.origin[k], fmt::format("origin[{}]", k));
  statement.bind(ports.thread, "thread");
  statement.bind(ports.stage, "stage");
  statement.bind_parameters(spec.signature);
  return statement.text();
}

}  // namespace ptxdma::feed
