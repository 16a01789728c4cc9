#include "ghost_packer.hpp"

#include <fstream>
#include <ptxdma/arguments.hpp>
#include <ptxdma/device_properties.hpp>
#include <ptxdma/generator.hpp>
#include <ptxdma/mirrored_array.hpp>
#include <sstream>

namespace {

ptxdma::GeneratedKernel generate(const std::filesystem::path& spec) {
  std::ostringstream text;
  if (!(text << std::ifstream(spec).rdbuf())) throw std::runtime_error("cannot read " + spec.string());
  return ptxdma::GeneratedKernel(text.str());
}

struct Kernels {
  ptxdma::GeneratedKernel pack;
  ptxdma::GeneratedKernel unpack;
  ptxdma::SizeValues sizes;

  size_t cells_of(std::string_view buffer) const {
    return ptxdma::bytes_needed(unpack.manifest().signature, buffer, sizes) / sizeof(double);
  }
};

/// The messages lie in pinned host memory, which the kernels and MPI both reach, so MPI need not know of CUDA.
/// Only because this example's stencil runs on the host does the grid travel too.
class GpuPacker final : public GhostPacker {
 public:
  GpuPacker(const Kernels& kernels, int device)
      : context_(device),
        sizes_(kernels.sizes),
        pack_(kernels.pack.ptx(), kernels.pack.manifest()),
        unpack_(kernels.unpack.ptx(), kernels.unpack.manifest()),
        grid_(kernels.cells_of("grid")),
        outgoing_(kernels.cells_of("packed") * sizeof(double)),
        incoming_(outgoing_.size()) {}

  const char* place() const override { return "the GPU"; }
  std::span<double> grid() override { return grid_.host(); }
  std::span<double> outgoing() override { return outgoing_.span<double>(); }
  std::span<double> incoming() override { return incoming_.span<double>(); }

  void pack() override {
    grid_.push(stream_);
    pack_.launch(stream_, std::vector{grid_.device(), outgoing_.pointer()}, sizes_);
    stream_.synchronize();
  }
  void unpack() override {
    unpack_.launch(stream_, std::vector{incoming_.pointer(), grid_.device()}, sizes_);
    grid_.pop(stream_);
  }

 private:
  ptxdma::Context context_;
  ptxdma::Stream stream_;
  ptxdma::SizeValues sizes_;
  ptxdma::Module pack_;
  ptxdma::Module unpack_;
  ptxdma::MirroredArray<double> grid_;
  ptxdma::PinnedBuffer outgoing_;
  ptxdma::PinnedBuffer incoming_;
};

class EmulatedPacker final : public GhostPacker {
 public:
  explicit EmulatedPacker(const Kernels& kernels)
      : kernels_(kernels),
        grid_(kernels.cells_of("grid")),
        outgoing_(kernels.cells_of("packed")),
        incoming_(outgoing_) {}

  const char* place() const override { return "the emulator"; }
  std::span<double> grid() override { return grid_; }
  std::span<double> outgoing() override { return outgoing_; }
  std::span<double> incoming() override { return incoming_; }

  void pack() override {
    kernels_.pack.emulate({std::as_writable_bytes(grid()), std::as_writable_bytes(outgoing())}, kernels_.sizes);
  }
  void unpack() override {
    kernels_.unpack.emulate({std::as_writable_bytes(incoming()), std::as_writable_bytes(grid())}, kernels_.sizes);
  }

 private:
  Kernels kernels_;
  std::vector<double> grid_;
  std::vector<double> outgoing_;
  std::vector<double> incoming_;
};

}  // namespace

std::unique_ptr<GhostPacker> make_packer(const std::filesystem::path& spec_folder, int n, int rank) {
  const Kernels kernels{
      generate(spec_folder / "halo_pack_26.json"), generate(spec_folder / "halo_unpack_26.json"), {{"n", n}}};
  if (ptxdma::why_no_gpu()) return std::make_unique<EmulatedPacker>(kernels);
  return std::make_unique<GpuPacker>(kernels, rank % static_cast<int>(ptxdma::list_devices().size()));
}
