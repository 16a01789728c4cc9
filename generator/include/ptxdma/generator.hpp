#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptxdma/runtime.hpp"

/// The generator inside a program, for transfers that are known only at run time.
namespace ptxdma {

/// What `ptxdma gen` makes of a spec. It needs no GPU, is cheap to copy, and may be used by any number of threads.
class GeneratedKernel {
 public:
  /// `arch` is the number in sm_NN. Throws InputError for a bad spec or an unknown target.
  explicit GeneratedKernel(std::string_view spec_json, int arch = 75);

  const std::string& ptx() const;
  const Manifest& manifest() const;

  /// Runs the kernel on the CPU, with `buffers` in the manifest's order. Throws InputError for arguments that a launch
  /// would refuse or a buffer that is too short, and IndexError for an index out of range.
  void emulate(const std::vector<std::span<std::byte>>& buffers, const SizeValues& sizes = {}) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

/// Generates and loads each spec once, for the GPU at hand. A cache serves one context, under Module's rules, and any
/// number of threads. Only those that want the same spec wait for each other.
class ModuleCache {
 public:
  ModuleCache();
  ModuleCache(const ModuleCache&) = delete;
  ModuleCache& operator=(const ModuleCache&) = delete;
  ~ModuleCache();

  /// The key is the exact text. Throws as GeneratedKernel and Module do, and keeps nothing of a failure.
  std::shared_ptr<const Module> get(std::string_view spec_json);
  size_t size() const;
  /// A module is unloaded when its last holder lets go.
  void clear();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ptxdma
