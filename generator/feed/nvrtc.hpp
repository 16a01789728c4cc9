#pragma once

#include <filesystem>
#include <string>

#include "ptx/printer.hpp"

namespace ptxdma::feed {

/// Opens NVRTC on the first call, so that nothing else needs the CUDA Toolkit.
bool has_nvrtc();

struct SourceFile {
  std::filesystem::path path;
  std::string text;
};

/// Returns PTX. Other includes are looked for beside the source. Throws InputError with the compiler's log,
/// or RunError without NVRTC.
std::string compile_cuda(const SourceFile& source, const SourceFile& header, ptx::Target target);

}  // namespace ptxdma::feed
