#include "lower/emitter.hpp"

#include <algorithm>

namespace ptxdma::lower {
namespace {

using ptx::Op;
using ptx::Reg;
using ptx::Type;

enum class Family : uint8_t { compute, compare, load, alias };

std::array<int64_t, 4> key_of(Family family, int operation, const std::array<ptx::Operand, 3>& operands) {
  std::array<int64_t, 4> key{operation * 4 + static_cast<int>(family)};
  for (size_t k = 0; k < operands.size(); ++k) {
    const Reg* reg = std::get_if<Reg>(&operands[k]);
    key[0] = key[0] * 2 + (reg != nullptr ? 1 : 0);
    key[k + 1] = reg != nullptr ? reg->id : std::get<int64_t>(operands[k]);
  }
  return key;
}

}  // namespace

size_t Emitter::KeyHash::operator()(const Key& key) const {
  uint64_t hash = 0;
  for (const int64_t part : key) hash = (hash ^ static_cast<uint64_t>(part)) * 0x9e3779b97f4a7c15U;
  return hash;
}

template <typename Make>
Reg Emitter::remembered(const Key& key, Make make) {
  if (const auto found = results_.find(key); found != results_.end()) return found->second;
  const Reg result = make();
  results_.emplace(key, result);
  history_.push_back(key);
  return result;
}

Reg Emitter::fresh(Type type, std::string_view name) {
  program_.registers.push_back({type, std::string(name)});
  return {static_cast<uint32_t>(program_.registers.size() - 1)};
}

void Emitter::name(Reg reg, std::string_view name) {
  if (std::string& current = program_.registers[reg.id].name; current.empty()) current = name;
}

Condition Emitter::named(const Condition& condition, std::string_view name) {
  if (condition.reg && condition.sense) this->name(*condition.reg, name);
  return condition;
}

Reg Emitter::alias(Reg reg, int64_t first_tag, int64_t second_tag) {
  return remembered(key_of(Family::alias, 0, {reg, first_tag, second_tag}), [&] { return fresh(type_of(reg)); });
}

Reg Emitter::compute(Op op, Type type, ptx::Operand a, ptx::Operand b, ptx::Operand c) {
  return remembered(key_of(Family::compute, static_cast<int>(op) * 4 + static_cast<int>(type), {a, b, c}), [&] {
    const Reg result = fresh(type);
    emit(ptx::Compute{op, result, {a, b, c}});
    return result;
  });
}

Condition Emitter::compare(ptx::Relation relation, Reg a, ptx::Operand b) {
  const Reg holds = remembered(key_of(Family::compare, static_cast<int>(relation), {a, b, 0}), [&] {
    const Reg result = fresh(Type::pred);
    emit(ptx::Compare{relation, result, a, b});
    return result;
  });
  return {holds, true};
}

Words Emitter::load_constant(ptx::Load load, Type type, const Condition& when, std::string_view name) {
  const int count = type == Type::b64 ? 1 : std::max(1, load.bytes / 4);
  const ptx::Operand guard = when.reg ? ptx::Operand(*when.reg) : ptx::Operand(0);
  const Key key =
      key_of(Family::load, load.bytes * 2 + (when.sense ? 1 : 0), {load.address.base, load.address.offset, guard});
  const Reg first = remembered(key, [&] {
    for (int k = 0; k < count; ++k) {
      load.data.push_back(fresh(type, name));
      if (!when.always()) emit(ptx::Compute{Op::mov, load.data.back(), {0}});
    }
    emit(load, when);
    return load.data.front();
  });
  Words words;
  for (int k = 0; k < count; ++k) words.push_back({first.id + k});
  return words;
}

Reg Emitter::predicate(const Condition& condition) {
  if (!condition.reg) return compute(Op::mov, Type::pred, condition.sense ? 1 : 0);
  return condition.sense ? *condition.reg : compute(Op::bit_not, Type::pred, *condition.reg);
}

Condition Emitter::both(const Condition& a, const Condition& b) {
  if (a.never() || b.never() || a == !b) return false;
  if (a.always() || a == b) return b;
  if (b.always()) return a;
  if (!a.sense && !b.sense && a.reg && b.reg) return {compute(Op::bit_or, Type::pred, *a.reg, *b.reg), false};
  const Reg first = predicate(a);
  return {compute(Op::bit_and, Type::pred, first, predicate(b)), true};
}

Condition Emitter::any_in_warp(const Condition& condition) {
  if (!condition.reg) return condition;
  return {compute(Op::vote_any, Type::pred, predicate(condition)), true};
}

ptx::Label Emitter::label(std::string name) {
  program_.labels.push_back(std::move(name));
  return {static_cast<uint32_t>(program_.labels.size() - 1)};
}

void Emitter::scope(const std::function<void()>& body) {
  const size_t outer = history_.size();
  body();
  for (; history_.size() > outer; history_.pop_back()) results_.erase(history_.back());
}

void Emitter::when(const Condition& condition, std::string_view name, const std::function<void()>& body) {
  if (condition.never()) return;
  if (condition.always()) return body();
  const ptx::Label after = label("after_" + std::string(name));
  emit(ptx::Branch{after}, !condition);
  scope(body);
  emit(after);
}

void Emitter::choose(const Condition& condition, std::string_view name, const std::function<void()>& yes,
                     const std::function<void()>& no) {
  if (!condition.reg) return condition.sense ? yes() : no();
  const ptx::Label otherwise = label(std::string(name));
  const ptx::Label after = label("after_" + std::string(name));
  emit(ptx::Branch{otherwise}, !condition);
  scope(yes);
  emit(ptx::Branch{after});
  emit(otherwise);
  scope(no);
  emit(after);
}

}  // namespace ptxdma::lower
