#include "driver.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <type_traits>

#include "support/messages.hpp"
#include "support/scratch.hpp"

// After driver.hpp, since cuda.h renames functions by macros.
#if __has_include(<cudaTypedefs.h>)
#include <cudaTypedefs.h>
#endif

namespace ptxdma::testing {
namespace {

#if defined(CUDA_VERSION) && CUDA_VERSION >= 11040

/// A type with each of the driver's enumerations replaced by int, which has the same size.
template <class T>
struct Plain {
  static_assert(!std::is_enum_v<T> || sizeof(std::conditional_t<std::is_enum_v<T>, T, int>) == sizeof(int));
  using type = std::conditional_t<std::is_enum_v<T>, int, T>;
};
template <class T>
struct Plain<T*> {
  using type = typename Plain<T>::type*;
};
template <class Result, class... Args>
struct Plain<Result(Args...)> {
  using type = typename Plain<Result>::type(typename Plain<Args>::type...);
};

template <class Theirs, class Ours>
constexpr bool kAgree = std::is_same_v<typename Plain<Theirs>::type, Ours>;

TEST_CASE("the driver's declarations agree with cuda.h") {
  using cuda::Address;
  using cuda::Result;
#define CHECK_FUNCTION(name, release, ...)                                          \
  CHECK_MESSAGE((kAgree<PFN_##name##_v##release, Result (*)(__VA_ARGS__)>), #name); \
  CHECK_MESSAGE((release) <= cuda::kApiVersion, #name);
  PTXDMA_DRIVER_FUNCTIONS(CHECK_FUNCTION)
#define CHECK_CONSTANT(name, value) CHECK(cuda::name == static_cast<int>(::name));
  PTXDMA_DRIVER_CONSTANTS(CHECK_CONSTANT)
  CHECK(kAgree<PFN_cuGetProcAddress_v11030, cuda::GetProcAddress>);
  CHECK(cuda::kLegacyStream == reinterpret_cast<uintptr_t>(CU_STREAM_LEGACY));
  CHECK(cuda::kPerThreadStream == reinterpret_cast<uintptr_t>(CU_STREAM_PER_THREAD));
  CHECK(cuda::kMappedOnEveryGpu == (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
  CHECK(std::is_same_v<CUstream, StreamHandle>);
  CHECK(DevicePointer(CUdeviceptr{1} << 40).address == uint64_t{1} << 40);
}

#endif

TEST_CASE("with no driver or no GPU, everything that needs one says so") {
  setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
  CHECK_MENTIONS(why_no_gpu().value_or(""), "NVIDIA driver");
  CHECK_MENTIONS(message_of<RunError>([] { const Context context; }), "NVIDIA driver");
  CHECK_MENTIONS(message_of<RunError>([] { const Stream stream; }), "NVIDIA driver");
  CHECK_MENTIONS(message_of<RunError>([] { const Module module("", {}); }), "NVIDIA driver");
}

TEST_CASE("a module's files are judged before the driver is needed") {
  const Scratch folder;
  folder.write("k.ptx", "");
  folder.write("k.json", R"({"format": 2})");
  const auto refusal = [&](const char* ptx, const char* manifest) {
    return refusal_of([&] { Module::from_files(folder.path() / ptx, folder.path() / manifest); });
  };
  CHECK_MENTIONS(refusal("missing.ptx", "k.json"), "missing.ptx: cannot read it");
  CHECK_MENTIONS(refusal("k.ptx", "."), "cannot read it");
  CHECK_MENTIONS(refusal("k.ptx", "k.json"), "k.json: manifest: $.format");
}

}  // namespace
}  // namespace ptxdma::testing
