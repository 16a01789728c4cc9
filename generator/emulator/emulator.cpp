#include "emulator/emulator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "emulator/block.hpp"
#include "emulator/sampling.hpp"
#include "ptx/passes.hpp"
#include "ptxdma/errors.hpp"
#include "spec/bound_transfer.hpp"

namespace ptxdma {
namespace emulator {
namespace {

/// Fewer do not repay starting a thread.
constexpr int64_t kBlocksPerThread = 64;

void check_agreement(const ptx::Program& program, const Manifest& manifest) {
  ptx::validate(program);
  const Signature& signature = manifest.signature;
  if (program.block_threads != manifest.block_threads || program.shared_bytes != manifest.shared_bytes ||
      program.params.size() != signature.buffers.size() + signature.sizes.size()) {
    throw InternalError(
        fmt::format("{} and its manifest disagree on threads, shared bytes or parameters", program.entry));
  }
}

/// Far more than any block needs for its share of the bytes.
int64_t instruction_budget(const Signature& signature, const SizeValues& sizes, int64_t blocks) {
  constexpr double kLeast = 1 << 24;
  constexpr double kPerByte = 1024;
  double total_bytes = 0;
  for (const Footprint& footprint : signature.footprints) {
    auto bytes = static_cast<double>(footprint.element_bytes);
    for (const Footprint::Axis& axis : footprint.axes) {
      bytes *= static_cast<double>(std::max<int64_t>(axis.extent.evaluate(sizes), 0));
    }
    total_bytes += bytes;
  }
  const double budget = kLeast + kPerByte * total_bytes / static_cast<double>(blocks);
  return static_cast<int64_t>(std::min(static_cast<double>(kLargestValue), budget));
}

/// What all the threads of a run share.
struct Launch {
  const ptx::Program& program;
  const Signature& signature;
  const SizeValues& sizes;
  std::vector<BufferContents> buffers;
  int64_t blocks;
  bool has_status_record;
  Scrutiny scrutiny;
};

LaunchValues launch_values(const Launch& launch, const AddressSpace& global) {
  LaunchValues values{
      .global_addresses = global.global_addresses(),
      .shared_address = kSharedAddress,
      .dynamic_shared_bytes = static_cast<uint32_t>(launch.program.shared_bytes + global.status_record())};
  for (size_t buffer = 0; buffer < launch.buffers.size(); ++buffer)
    values.params.push_back(global.buffer_address(buffer));
  for (const SizeParam& size : launch.signature.sizes) {
    values.params.push_back(static_cast<uint64_t>(Polynomial::size(size.name).evaluate(launch.sizes)));
  }
  return values;
}

/// One thread's GPU. Each has its own status record, so that threads share nothing but the buffers.
struct Machine {
  explicit Machine(const Launch& launch)
      : global(launch.program, launch.signature, launch.sizes, launch.buffers, launch.has_status_record),
        program(launch.program, launch_values(launch, global)),
        runner(program, global, launch.scrutiny, instruction_budget(launch.signature, launch.sizes, launch.blocks)) {}

  AddressSpace global;
  DecodedProgram program;
  BlockRunner runner;
};

/// Runs blocks [first, end) until one faults, or until `first_fault` shows that an earlier block has.
Emulation run_blocks(const Launch& launch, int64_t first, int64_t end, std::atomic<int64_t>& first_fault) {
  Machine machine(launch);
  Emulation result;
  for (int64_t block = first; block < end && block < first_fault; ++block) {
    result.fault = machine.runner.run(static_cast<uint32_t>(block));
    if (!result.fault) continue;
    for (int64_t seen = first_fault; block < seen && !first_fault.compare_exchange_weak(seen, block);) {
    }
  }
  if (machine.global.status().claimed != 0) result.index_error = machine.global.status();
  if (launch.scrutiny == Scrutiny::results) return result;

  result.counts = machine.runner.counts();
  result.written.resize(launch.buffers.size());
  for (size_t buffer = 0; buffer < launch.buffers.size(); ++buffer) {
    if (!launch.signature.buffers[buffer].written) continue;
    result.written[buffer] =
        machine.runner.traffic().written(machine.global.buffer_address(buffer), launch.buffers[buffer].bytes.size());
  }
  return result;
}

int64_t threads_for(const Launch& launch) {
  // Inspection keeps one record of all stores, and colliding rows should come out the same on every run.
  if (launch.scrutiny != Scrutiny::results || std::ranges::any_of(launch.signature.footprints, may_collide)) return 1;
  return std::max<int64_t>(1, std::min<int64_t>(launch.blocks / kBlocksPerThread, std::thread::hardware_concurrency()));
}

/// Gives each thread a stretch of the grid, and reports what a single thread would have met first.
Emulation run_grid(const Launch& launch) {
  const int64_t threads = threads_for(launch);
  std::atomic<int64_t> first_fault = launch.blocks;
  const auto run_share = [&](int64_t share) {
    return run_blocks(launch, launch.blocks * share / threads, launch.blocks * (share + 1) / threads, first_fault);
  };
  std::vector<std::future<Emulation>> others;
  for (int64_t share = 1; share < threads; ++share) others.push_back(std::async(std::launch::async, run_share, share));
  Emulation result = run_share(0);
  for (std::future<Emulation>& other : others) {
    const Emulation later = other.get();
    if (result.fault) continue;
    result.fault = later.fault;
    if (!result.index_error) result.index_error = later.index_error;
  }
  return result;
}

}  // namespace
}  // namespace emulator

Emulation emulate(const ptx::Program& program, const Manifest& manifest, const SizeValues& sizes,
                  const HostBuffers& buffers, const EmulatorOptions& options) {
  using namespace emulator;
  check_agreement(program, manifest);
  check_buffers(manifest.signature, sizes, buffers);
  std::vector<BufferContents> contents;
  for (size_t buffer = 0; buffer < buffers.size(); ++buffer) {
    contents.push_back({buffers[buffer], buffer < options.misalignments.size() ? options.misalignments[buffer] : 0});
  }
  return run_grid({program, manifest.signature, sizes, std::move(contents), grid_blocks(manifest, sizes),
                   options.status_record, options.inspect ? Scrutiny::counts_and_conflicts : Scrutiny::results});
}

Counts sample_counts(const ptx::Program& program, const Manifest& manifest, const Spec& spec, const SizeValues& sizes,
                     int blocks) {
  using namespace emulator;
  check_agreement(program, manifest);
  const int64_t grid = grid_blocks(manifest, sizes);
  Machine machine({program, manifest.signature, sizes, made_up_buffers(spec, sizes), grid, true, Scrutiny::counts});
  for (uint32_t block : sample_blocks(grid, blocks)) {
    if (const std::optional<Fault> fault = machine.runner.run(block)) throw InternalError(fault->message);
  }
  return machine.runner.counts();
}

}  // namespace ptxdma
