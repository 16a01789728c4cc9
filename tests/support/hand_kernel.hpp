#pragma once

#include <doctest/doctest.h>

#include <cstring>
#include <initializer_list>
#include <string>
#include <vector>

#include "emulator/emulator.hpp"
#include "ptx/program.hpp"
#include "support/faults.hpp"

namespace ptxdma::testing::hand {

using namespace ptx;

/// A program built instruction by instruction, with what it needs to run: it reads `src`, whose byte i is
/// i % 251, and writes `dst`, which starts as zeros.
struct HandKernel {
  static constexpr int kSource = 0;
  static constexpr int kDestination = 1;

  Program program{.entry = "hand", .params = {"src", "dst"}, .shared_bytes = 4096};
  Manifest manifest;
  SizeValues sizes;
  std::vector<std::byte> src;
  std::vector<std::byte> dst;

  explicit HandKernel(int warps = 1, int64_t blocks = 1, int64_t buffer_bytes = 8192)
      : src(buffer_bytes), dst(buffer_bytes) {
    program.block_threads = 32 * warps;
    manifest.grid = {{{{blocks, 1}}}};
    manifest.signature.buffers = {{.name = "src", .read = true}, {.name = "dst", .written = true}};
    manifest.signature.footprints = {bytes_of("src", 0, buffer_bytes), bytes_of("dst", 0, buffer_bytes)};
    for (size_t i = 0; i < src.size(); ++i) src[i] = static_cast<std::byte>(i % 251);
  }

  static Footprint bytes_of(const std::string& buffer, int64_t first, int64_t count) {
    return {.buffer = buffer, .written = buffer == "dst", .offset = first, .axes = {{count, 1}}};
  }

  Reg reg(Type type, std::string name = "r") {
    program.registers.push_back({type, std::move(name)});
    return {static_cast<uint32_t>(program.registers.size() - 1)};
  }

  Label label(std::string name = "place") {
    program.labels.push_back(std::move(name));
    return {static_cast<uint32_t>(program.labels.size() - 1)};
  }

  void emit(decltype(Instruction::operation) operation, std::optional<Guard> guard = {}) {
    program.code.push_back({std::move(operation), guard});
  }

  /// Emits an operation, and returns its result.
  template <class Operation>
  Reg yield(const Operation& operation) {
    emit(operation);
    return operation.result;
  }

  Reg compute(Type type, Op op, Operand a, Operand b = 0, Operand c = 0) {
    return yield(Compute{op, reg(type), {a, b, c}});
  }
  Reg word(Op op, Operand a, Operand b = 0, Operand c = 0) { return compute(Type::b32, op, a, b, c); }
  Reg test(Relation relation, Reg a, Operand b) { return yield(Compare{relation, reg(Type::pred, "p"), a, b}); }
  Reg special(Special which) { return yield(ReadSpecial{reg(Type::b32, "id"), which}); }
  Reg thread() { return special(Special::thread); }
  Reg lane() { return word(Op::bit_and, thread(), 31); }
  Reg param(int index) { return yield(ReadParam{reg(Type::b64, program.params[index]), index}); }
  Guard thread_is(int index) { return {test(Relation::equal, thread(), index)}; }
  Guard threads_below(int count) { return {test(Relation::below, thread(), count)}; }
  Guard warp_is(int index) { return {test(Relation::equal, word(Op::shr, thread(), 5), index)}; }

  /// The pointer plus `index * stride + offset`.
  Address global(int buffer, Operand index, int stride, int offset = 0) {
    return {Space::global, compute(Type::b64, Op::mad_wide, index, stride, param(buffer)), offset};
  }

  Address shared(Operand index, int stride, int offset = 0) {
    return {Space::shared, word(Op::mad, index, stride, yield(AddressOf{reg(Type::b32, "tile")})), offset};
  }

  Address variable(Global global) {
    program.globals.push_back(std::move(global));
    return {Space::global, yield(AddressOf{reg(Type::b64, "table"), static_cast<int>(program.globals.size() - 1)})};
  }

  std::vector<Reg> data(int bytes) {
    std::vector<Reg> words;
    for (int i = 0; i < bytes; i += 4) words.push_back(reg(Type::b32, "data"));
    return words;
  }

  std::vector<Reg> load(Address address, int bytes = 4, std::optional<Guard> guard = {}) {
    std::vector<Reg> words = data(bytes);
    emit(Load{words, address, bytes}, guard);
    return words;
  }

  void store_junk(Address address, int bytes = 4, std::optional<Guard> guard = {}) {
    emit(Store{data(bytes), address, bytes}, guard);
  }

  /// Stores each thread's value as element `thread` of dst.
  void output(Reg value) {
    const int bytes = program.registers[value.id].type == Type::b64 ? 8 : 4;
    emit(Store{{value}, global(kDestination, thread(), bytes), bytes});
  }

  void sync(int id, int warps, std::optional<Guard> guard = {}) { emit(Barrier{id, 32 * warps, true}, guard); }
  void arrive(int id, int warps, std::optional<Guard> guard = {}) { emit(Barrier{id, 32 * warps, false}, guard); }

  const Manifest& finished_manifest() {
    manifest.block_threads = program.block_threads;
    manifest.shared_bytes = program.shared_bytes;
    return manifest;
  }

  Emulation run(const EmulatorOptions& options = {}) {
    return emulate(program, finished_manifest(), sizes, {src, dst}, options);
  }

  /// Runs a program that must not fault.
  Counts counts(const EmulatorOptions& options = {}) {
    const Emulation result = run(options);
    check_clean(result);
    return result.counts;
  }

  template <class T = uint32_t>
  T result(size_t element) const {
    T value;
    std::memcpy(&value, &dst.at(element * sizeof(T)), sizeof(T));
    return value;
  }
};

}  // namespace ptxdma::testing::hand
