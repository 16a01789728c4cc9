#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <optional>

#include "driver.hpp"
#include "jit.hpp"
#include "launch_checker.hpp"
#include "ptxdma/launch_limits.hpp"
#include "ptxdma/runtime.hpp"
#include "status_records.hpp"

namespace ptxdma {
class Module::Loaded {
 public:
  Loaded(std::string_view ptx, Manifest manifest, int device)
      : manifest_(std::move(manifest)), module_(jit(ptx, manifest_, device)), checker_(manifest_) {
    const Signature& signature = manifest_.signature;
    if (signature.buffers.size() + signature.sizes.size() > kMaxKernelParams) {
      throw InputError(
          fmt::format("{} has more than the {} parameters that a kernel takes", entry(), kMaxKernelParams));
    }
    check_found(cuda::driver().cuModuleGetFunction(&function_, module_.get(), entry().c_str()), entry());

    const int shared_limit = cuda::attribute(device, cuda::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    if (manifest_.shared_bytes > shared_limit) {
      throw WrongTarget(
          fmt::format("{} needs {} bytes of shared memory, but this GPU gives a block {}; regenerate it with "
                      "`ptxdma gen --arch sm_{}`",
                      entry(), manifest_.shared_bytes, shared_limit, cuda::arch_of(device)));
    }
    int most_shared_bytes = manifest_.shared_bytes;
    if (!signature.index_sites.empty()) {
      most_shared_bytes = std::min(manifest_.shared_bytes + kStatusRecords - 1, shared_limit);
      status_.emplace(signature, find_status_symbol(), most_shared_bytes - manifest_.shared_bytes + 1);
    }
    PTXDMA_CHECK(cuFuncSetAttribute, function_, cuda::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                 most_shared_bytes);
  }

  const Manifest& manifest() const { return manifest_; }

  /// `sizes` holds pairs of name and value.
  void launch(StreamHandle stream, std::span<const DevicePointer> buffers, const auto& sizes) {
    const Signature& signature = manifest_.signature;
    // Neither array is initialized beyond what is used: that would cost more than the checks.
    std::array<uint64_t, kMaxKernelParams> storage;
    std::array<void*, kMaxKernelParams> params;
    const std::span arguments(storage.data(), signature.buffers.size() + signature.sizes.size());
    const std::span size_arguments = arguments.subspan(signature.buffers.size());
    if (buffers.size() != signature.buffers.size() || !put_in_order(sizes, size_arguments)) {
      refuse_lists(buffers.size(), sizes);
    }
    std::ranges::transform(buffers, arguments.begin(), &DevicePointer::address);
    for (size_t i = 0; i < arguments.size(); ++i) params[i] = &arguments[i];

    const auto blocks = static_cast<unsigned>(checker_.check(arguments));
    const int record = status_ ? status_->assign(stream, size_arguments) : 0;
    PTXDMA_CHECK(cuLaunchKernel, function_, blocks, 1, 1, manifest_.block_threads, 1, 1,
                 manifest_.shared_bytes + record, stream, params.data(), nullptr);
  }

  void synchronize(StreamHandle stream) {
    PTXDMA_CHECK(cuStreamSynchronize, stream);
    if (status_) status_->raise(stream);
  }

 private:
  const std::string& entry() const { return manifest_.entry; }

  static void check_found(cuda::Result result, const std::string& symbol) {
    if (result == cuda::CUDA_ERROR_NOT_FOUND) {
      throw InputError(
          fmt::format("the PTX lacks '{}', which the manifest needs; load the two files of one `ptxdma gen`", symbol));
    }
    if (result != cuda::CUDA_SUCCESS) cuda::check(result, fmt::format("looking up '{}'", symbol).c_str());
  }

  DevicePointer find_status_symbol() const {
    const std::string symbol(kStatusSymbol);
    cuda::Address address = 0;
    size_t bytes = 0;
    check_found(cuda::driver().cuModuleGetGlobal(&address, &bytes, module_.get(), symbol.c_str()), symbol);
    return address;
  }

  /// False unless each size is there, once.
  bool put_in_order(const auto& sizes, std::span<uint64_t> arguments) const {
    const std::vector<SizeParam>& wanted = manifest_.signature.sizes;
    std::bitset<kMaxKernelParams> given;
    for (const auto& [name, value] : sizes) {
      const auto place = static_cast<size_t>(std::ranges::find(wanted, name, &SizeParam::name) - wanted.begin());
      if (place == wanted.size() || given[place]) return false;
      given[place] = true;
      arguments[place] = static_cast<uint64_t>(value);
    }
    return sizes.size() == wanted.size();
  }

  /// For a wrong number of buffers, or sizes that are unknown, missing or repeated.
  [[noreturn]] void refuse_lists(size_t buffers, const auto& sizes) const {
    SizeValues values;
    for (const auto& [name, value] : sizes) {
      if (!values.emplace(name, value).second)
        throw InputError(fmt::format("size '{}' is given twice; keep one", name));
    }
    check_sizes(manifest_.signature, values);
    check_pointers(manifest_.signature, values, std::vector<uint64_t>(buffers));
    throw InternalError("the checks passed arguments that do not fit the kernel");
  }

  Manifest manifest_;
  Owned<CUmod_st> module_;
  CUfunc_st* function_ = nullptr;
  LaunchChecker checker_;
  std::optional<StatusRecords> status_;
};

Module::Module(std::string_view ptx, Manifest manifest)
    : loaded_(std::make_unique<Loaded>(ptx, std::move(manifest), cuda::current_device())) {}

Module::Module(Module&&) noexcept = default;
Module& Module::operator=(Module&&) noexcept = default;
Module::~Module() = default;

const Manifest& Module::manifest() const { return loaded_->manifest(); }

void Module::launch(StreamHandle stream, std::initializer_list<DevicePointer> buffers,
                    std::initializer_list<NamedSize> sizes) const {
  loaded_->launch(stream, std::span(buffers), sizes);
}

void Module::launch(StreamHandle stream, std::span<const DevicePointer> buffers, const SizeValues& sizes) const {
  loaded_->launch(stream, buffers, sizes);
}

void Module::synchronize(StreamHandle stream) const { loaded_->synchronize(stream); }

}  // namespace ptxdma
