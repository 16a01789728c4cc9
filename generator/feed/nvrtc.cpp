#include "feed/nvrtc.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "ptxdma/errors.hpp"

namespace ptxdma::feed {
namespace {

void* open_library() {
  std::vector<std::string> folders{""};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* root = std::getenv(variable)) folders.push_back(std::string(root) + "/lib64/");
  }
  folders.emplace_back("/usr/local/cuda/lib64/");
  for (const std::string& folder : folders) {
    for (const char* name : {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"}) {
      if (void* library = dlopen((folder + name).c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
    }
  }
  return nullptr;
}

void* library() {
  static void* const handle = open_library();
  return handle;
}

/// Every NVRTC function returns 0 on success.
template <class... Args>
bool call(const char* name, Args... args) {
  void* const function = dlsym(library(), name);
  if (function == nullptr) throw RunError(fmt::format("NVRTC lacks {}; install CUDA Toolkit 11.2 or newer", name));
  return reinterpret_cast<int (*)(Args...)>(function)(args...) == 0;
}

std::string text_of(void* program, const std::string& getter) {
  size_t bytes = 0;
  const bool sized = call((getter + "Size").c_str(), program, &bytes);
  std::string text(bytes, '\0');
  if (!sized || !call(getter.c_str(), program, text.data())) throw RunError(getter + " failed");
  return text.substr(0, text.find('\0'));
}

}  // namespace

bool has_nvrtc() { return library() != nullptr; }

std::string compile_cuda(const SourceFile& source, const SourceFile& header, ptx::Target target) {
  if (!has_nvrtc()) {
    throw RunError(
        "compiling a spec's \"kernel\" needs NVRTC, and libnvrtc.so was not found; install the CUDA Toolkit and set "
        "CUDA_HOME, or remove \"kernel\" to get the header alone");
  }
  void* program = nullptr;
  const char* const header_text = header.text.c_str();
  const char* const header_name = header.path.c_str();
  if (!call("nvrtcCreateProgram", &program, source.text.c_str(), source.path.c_str(), 1, &header_text, &header_name)) {
    throw RunError("nvrtcCreateProgram failed");
  }
  const std::unique_ptr<void*, void (*)(void**)> owner(&program,
                                                       [](void** held) { call("nvrtcDestroyProgram", held); });

  const std::string arch = fmt::format("--gpu-architecture=compute_{}", target.arch);
  const std::string includes = "--include-path=" + std::filesystem::absolute(source.path).parent_path().string();
  // Without the last, a stale header beside the source would be taken for the new one.
  const std::array options{arch.c_str(), includes.c_str(), "--std=c++17", "--device-as-default-execution-space",
                           "--no-source-include"};
  if (!call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data())) {
    throw InputError(fmt::format("kernel.source: {} does not compile for sm_{}:\n{}", source.path.string(), target.arch,
                                 text_of(program, "nvrtcGetProgramLog")));
  }
  return text_of(program, "nvrtcGetPTX");
}

}  // namespace ptxdma::feed
