// Launches a kernel with the driver API and no ptxdma library, from the PTX and the manifest alone:
//
//   ptxdma gen specs/bgra_to_rgb.json -o out
//   bare_driver out/bgra_to_rgb.ptx out/bgra_to_rgb.manifest.json

#include <cuda.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>
#include <vector>

#define CHECK(call) check(call, #call)

namespace {

constexpr size_t kPixels = size_t{1080} * 1920;

void check(CUresult result, const std::string& call) {
  if (result != CUDA_SUCCESS) throw std::runtime_error(call + " failed with CUDA error " + std::to_string(result));
}

std::string read_file(const std::string& path) {
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf())) throw std::runtime_error("cannot read " + path);
  return text.str();
}

/// Serves any spec without sizes.
void launch(CUmodule module, const nlohmann::json& manifest, std::map<std::string, CUdeviceptr> buffers) {
  CUfunction kernel = nullptr;
  CHECK(cuModuleGetFunction(&kernel, module, manifest.at("entry").get<std::string>().c_str()));
  const int shared_bytes = manifest.at("shared_bytes");
  CHECK(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes));

  std::vector<void*> params;
  for (const auto& param : manifest.at("params")) params.push_back(&buffers.at(param.at("name").get<std::string>()));
  const auto grid = manifest.at("grid").get<std::array<unsigned, 3>>();
  const auto block = manifest.at("block").get<std::array<unsigned, 3>>();
  CHECK(cuLaunchKernel(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared_bytes, nullptr,
                       params.data(), nullptr));
}

std::vector<unsigned char> convert(const std::vector<unsigned char>& bgra, const char* ptx, const char* manifest) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuModuleLoadDataEx(&module, read_file(ptx).c_str(), 0, nullptr, nullptr));

  std::vector<unsigned char> rgb(3 * kPixels);
  CUdeviceptr in = 0;
  CUdeviceptr out = 0;
  CHECK(cuMemAlloc(&in, bgra.size()));
  CHECK(cuMemAlloc(&out, rgb.size()));
  CHECK(cuMemcpyHtoDAsync(in, bgra.data(), bgra.size(), nullptr));
  launch(module, nlohmann::json::parse(read_file(manifest)), {{"bgra", in}, {"rgb", out}});
  CHECK(cuMemcpyDtoHAsync(rgb.data(), out, rgb.size(), nullptr));
  CHECK(cuStreamSynchronize(nullptr));
  CHECK(cuDevicePrimaryCtxRelease(device));  // Frees the memory and the module too.
  return rgb;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: bare_driver bgra_to_rgb.ptx bgra_to_rgb.manifest.json");
  std::vector<unsigned char> bgra(4 * kPixels);
  std::minstd_rand random;
  for (unsigned char& channel : bgra) channel = static_cast<unsigned char>(random());

  const std::vector<unsigned char> rgb = convert(bgra, argv[1], argv[2]);
  for (size_t i = 0; i < rgb.size(); ++i) {
    if (rgb[i] != bgra[i / 3 * 4 + 2 - i % 3]) throw std::runtime_error("the result is WRONG");
  }
  std::puts("the result is right");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
