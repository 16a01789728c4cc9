#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptxdma/errors.hpp"
#include "ptxdma/manifest.hpp"

struct CUstream_st;

namespace ptxdma {

/// The very type of CUstream and cudaStream_t. Null is the legacy default stream.
using StreamHandle = CUstream_st*;

/// An address that the GPU can reach, from a raw pointer or a CUdeviceptr.
struct DevicePointer {
  // NOLINTBEGIN(google-explicit-constructor): callers pass their pointers as they are
  DevicePointer(const void* pointer) : address(reinterpret_cast<uintptr_t>(pointer)) {}
  template <std::unsigned_integral Integer>
  DevicePointer(Integer value) : address(value) {
    static_assert(sizeof(Integer) == sizeof(uint64_t), "a device address has 64 bits");
  }
  // NOLINTEND(google-explicit-constructor)

  /// In bytes.
  DevicePointer operator+(uint64_t offset) const { return address + offset; }

  uint64_t address;
};

struct NamedSize {
  template <std::integral Integer>
  NamedSize(std::string_view size_name, Integer size_value)
      : name(size_name), value(static_cast<int64_t>(size_value)) {}

  std::string_view name;
  int64_t value;
};

/// A kernel met an index out of range. The context is unharmed.
class IndexError : public RunError {
 public:
  IndexError(const std::string& message, const IndexStatus& status) : RunError(message), status_(status) {}
  const IndexStatus& status() const { return status_; }

 private:
  IndexStatus status_;
};

/// The contents of a module's two files.
struct ModuleText {
  std::string_view ptx;
  std::string_view manifest;
};

/// A generated kernel, loaded into the CUDA context that is current. That context must outlive the module, and be
/// current on each thread that uses or destroys it. Any number of threads may use one module at once.
class Module {
 public:
  /// Throws RunError, with the compiler's log, if the driver refuses the PTX.
  Module(std::string_view ptx, Manifest manifest);
  static Module from_text(std::string_view ptx, std::string_view manifest_json);
  static Module from_files(const std::filesystem::path& ptx, const std::filesystem::path& manifest);
  /// Of one spec's modules for several targets, loads the newest that both the GPU and its driver can run.
  static Module best_of(std::span<const ModuleText> candidates);
  /// The same from PTX files, each with its manifest beside it as `ptxdma gen` leaves them.
  static Module best_of_files(const std::vector<std::filesystem::path>& ptx_files);

  Module(Module&&) noexcept;
  Module& operator=(Module&&) noexcept;
  ~Module();

  const Manifest& manifest() const;

  /// Queues the transfer, with `buffers` in the manifest's order. It allocates no device memory, never waits for the
  /// GPU, and can be captured in a graph. Throws InputError, and queues nothing, if the arguments break a rule.
  void launch(StreamHandle stream, std::initializer_list<DevicePointer> buffers,
              std::initializer_list<NamedSize> sizes = {}) const;
  /// The same, for arguments whose number is known only at run time.
  void launch(StreamHandle stream, std::span<const DevicePointer> buffers, const SizeValues& sizes) const;

  /// Waits for the stream. Throws IndexError, once, if a launch of this module on it met an index out of range.
  /// A graph may be replayed on any stream, so its errors go to whichever stream is synchronized next.
  void synchronize(StreamHandle stream) const;

 private:
  class Loaded;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace ptxdma
