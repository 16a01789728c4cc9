#pragma once

#include <string>

#include "ptx/names.hpp"
#include "ptx/program.hpp"

namespace ptxdma::ptx {

/// An instruction's text in two columns, without the semicolon. Labels and comments are all head.
struct Spelling {
  /// The guard and the mnemonic.
  std::string head;
  std::string operands;
};

/// Whether it is spelled `L1::` or `L2::`, as opposed to the older cache operators.
bool is_cache_hint(LoadCache cache);
/// Overwrites `text`, whose storage a caller can reuse from one instruction to the next.
void spell(const Instruction& instruction, const Program& program, const Names& names, Spelling& text);
/// One instruction as `print` shows it, for messages.
std::string quote(const Instruction& instruction, const Program& program);

}  // namespace ptxdma::ptx
