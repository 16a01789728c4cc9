#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lower/value.hpp"
#include "ptx/program.hpp"

namespace ptxdma::lower {

/// The registers of one access: a word each, or one for anything narrower.
using Words = std::vector<ptx::Reg>;

/// Appends instructions to a Program, and never computes twice what an earlier instruction still holds.
class Emitter {
 public:
  explicit Emitter(ptx::Program& program) : program_(program) {}

  ptx::Program& program() { return program_; }
  ptx::Type type_of(ptx::Reg reg) const { return program_.registers[reg.id].type; }
  ptx::Reg fresh(ptx::Type type, std::string_view name = {});
  /// Names a register that has no name yet.
  void name(ptx::Reg reg, std::string_view name);

  Condition named(const Condition& condition, std::string_view name);

  template <typename Operation>
  void emit(Operation operation, const Condition& when = true) {
    if (when.never()) return;
    std::optional<ptx::Guard> guard;
    if (when.reg) guard = ptx::Guard{*when.reg, !when.sense};
    program_.code.push_back({std::move(operation), guard});
  }
  void comment(std::string text) { emit(ptx::Comment{std::move(text)}); }

  ptx::Reg compute(ptx::Op op, ptx::Type type, ptx::Operand a, ptx::Operand b = 0, ptx::Operand c = 0);
  /// A second number for a register, under which to keep other knowledge of it. No instruction may name it.
  ptx::Reg alias(ptx::Reg reg, int64_t first_tag, int64_t second_tag);
  Condition compare(ptx::Relation relation, ptx::Reg a, ptx::Operand b);
  /// Of memory that the kernel never writes. Where `when` is false the result is zero.
  Words load_constant(ptx::Load load, ptx::Type type, const Condition& when, std::string_view name);

  Condition both(const Condition& a, const Condition& b);
  Condition either(const Condition& a, const Condition& b) { return !both(!a, !b); }
  Condition any_in_warp(const Condition& condition);

  ptx::Label label(std::string name);
  /// Code that later instructions cannot count on having run, so that they do not reuse its results.
  void scope(const std::function<void()>& body);
  void when(const Condition& condition, std::string_view name, const std::function<void()>& body);
  /// `name` labels the second branch.
  void choose(const Condition& condition, std::string_view name, const std::function<void()>& yes,
              const std::function<void()>& no);

 private:
  using Key = std::array<int64_t, 4>;
  struct KeyHash {
    size_t operator()(const Key& key) const;
  };

  /// The first register that `make` returned for this key, in this scope or an enclosing one.
  template <typename Make>
  ptx::Reg remembered(const Key& key, Make make);
  ptx::Reg predicate(const Condition& condition);

  ptx::Program& program_;
  std::unordered_map<Key, ptx::Reg, KeyHash> results_;
  std::vector<Key> history_;
};

}  // namespace ptxdma::lower
