#pragma once

#include <vector>

#include "feed/plan.hpp"
#include "lower/builder.hpp"

namespace ptxdma::feed {

/// `start` puts a tile's loads in flight and touches no shared memory; a store has nothing to start.
/// `finish` fills or drains the stage, but leaves asynchronous copies in flight. `await` waits for the bulk ones;
/// those of `cp.async` are waited for by group, which takes knowledge of the other feeds. No phase holds a barrier.
enum class Phase { start, finish, await };

/// All that passes in and out of a phase, besides the kernel's parameters. Since they are bare registers, a phase is
/// the same instructions in the header as under the emulator.
struct Ports {
  Ports(lower::Builder& builder, const FeedPlan& plan);

  /// Counts from zero in the group.
  ptx::Reg thread;
  /// The stage's address in shared memory.
  ptx::Reg stage;
  /// In elements, per axis.
  std::vector<ptx::Reg> origin;
  /// From `start` to `finish`.
  lower::Words data;
};

void emit_phase(lower::Builder& builder, const Signature& signature, const FeedPlan& plan, Phase phase,
                const Ports& ports);

/// A program with the signature's parameters and status pointer, and no code yet.
ptx::Program empty_program(const std::string& entry, const Signature& signature, int threads, int64_t shared_bytes);

}  // namespace ptxdma::feed
