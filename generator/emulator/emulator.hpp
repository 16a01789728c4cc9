#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ptx/program.hpp"
#include "ptxdma/manifest.hpp"
#include "spec/reference.hpp"

namespace ptxdma {

/// What a run cost. Instructions and wavefronts are per warp.
struct Counts {
  int64_t instructions = 0;
  int64_t shared_wavefronts = 0;
  /// Distinct 32-byte sectors and 128-byte lines per warp instruction, summed.
  int64_t load_sectors = 0;
  int64_t load_lines = 0;
  int64_t store_sectors = 0;
  int64_t store_lines = 0;
  /// Of store_sectors, those that the instruction did not cover whole.
  int64_t partial_store_sectors = 0;
  /// Sectors that more than one warp instruction wrote.
  int64_t sectors_with_two_writers = 0;
  int64_t bytes_stored = 0;
};

enum class FaultKind { race, deadlock, barrier_misuse, stray_access, misaligned_access, written_twice, trap };

struct Fault {
  FaultKind kind;
  std::string message;
};

struct Emulation {
  Counts counts;
  /// The first fault ends the run.
  std::optional<Fault> fault;
  std::optional<IndexStatus> index_error;
  WrittenMasks written;
};

struct EmulatorOptions {
  /// Per buffer, its emulated pointer modulo 256; missing entries are 0.
  std::vector<int> misalignments;
  /// Look for races and bytes written twice, and fill in `counts` and `written`. Much faster without.
  bool inspect = true;
  /// Without it the status pointer stays null, as under a bare driver launch.
  bool status_record = true;
};

/// Runs the whole grid on `buffers`, which must cover their views' spans.
Emulation emulate(const ptx::Program& program, const Manifest& manifest, const SizeValues& sizes,
                  const HostBuffers& buffers, const EmulatorOptions& options = {});

/// Counts for up to `blocks` blocks spread over the grid, with no buffers: its time and memory do not
/// grow with the arrays. Index loads give seeded values in range. Throws InternalError for a fault.
Counts sample_counts(const ptx::Program& program, const Manifest& manifest, const Spec& spec, const SizeValues& sizes,
                     int blocks);

}  // namespace ptxdma
