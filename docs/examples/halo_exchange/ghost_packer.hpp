#pragma once

#include <filesystem>
#include <memory>
#include <span>

/// Runs the kernels of halo_pack_26.json and halo_unpack_26.json on one rank's grid of (n + 6)^3 cells.
class GhostPacker {
 public:
  virtual ~GhostPacker() = default;
  virtual const char* place() const = 0;

  /// On the host.
  virtual std::span<double> grid() = 0;
  virtual std::span<double> outgoing() = 0;
  virtual std::span<double> incoming() = 0;

  /// The interior's 26 boundary regions to `outgoing`, and `incoming` to the 26 ghost regions.
  virtual void pack() = 0;
  virtual void unpack() = 0;
};

/// Uses one of the machine's GPUs, chosen by the rank, or the emulator if there is none.
std::unique_ptr<GhostPacker> make_packer(const std::filesystem::path& spec_folder, int n, int rank);
