#include "cli/measure.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <set>

#include "spec/useful_bytes.hpp"

namespace ptxdma::cli {
namespace {

constexpr double kRoundSeconds = 2e-3;
constexpr int kMostCallsPerRound = 200;
constexpr size_t kRounds = 5;

}  // namespace

double seconds_per_call(const Stream& stream, bool in_graph, const std::function<void()>& call) {
  const EventTimer timer;
  call();  // The first call may have to load code or map pages.
  const double estimate = std::max(timer.seconds(stream, call), kRoundSeconds / kMostCallsPerRound);
  const int calls = std::max(1, static_cast<int>(kRoundSeconds / estimate));

  std::function<void()> round = [&] {
    for (int i = 0; i < calls; ++i) call();
  };
  std::optional<Graph> graph;
  if (in_graph) {
    graph.emplace(stream, round);
    round = [&] { graph->launch(stream); };
  }

  round();
  std::array<double, kRounds> times{};
  for (double& time : times) {
    call();  // Keeps the GPU busy while the round's first call is on its way.
    time = timer.seconds(stream, round) / calls;
  }
  std::ranges::sort(times);
  return times[kRounds / 2];
}

int64_t useful_bytes(const Job& job) { return ptxdma::useful_bytes(job.spec, job.sizes); }

double time_kernel(const Module& module, const Job& job, const HostBuffers& indices, bool in_graph) {
  const Stream stream;
  const DeviceBuffers device(job.spec.signature, buffer_lengths(job));
  device.upload(stream, indices);
  const double seconds =
      seconds_per_call(stream, in_graph, [&] { module.launch(stream, device.pointers(), job.sizes); });
  module.synchronize(stream);
  return seconds;
}

double time_copy(size_t bytes, bool in_graph) {
  const Stream stream;
  const DeviceBuffer from(bytes);
  const DeviceBuffer to(bytes);
  return seconds_per_call(stream, in_graph, [&] { copy_async(stream, to.pointer(), from.pointer(), bytes); });
}

Buffers random_indices(const Job& job) {
  std::set<std::string> tables;
  for (const Transfer& transfer : job.spec.transfers) {
    for (const View* view : {&transfer.src, &transfer.dst}) {
      if (view->index) tables.insert(view->index->buffer);
    }
  }
  if (tables.empty()) return {};
  // A buffer with no footprint needs no bytes, so none are made.
  Job tables_only = job;
  std::erase_if(tables_only.spec.signature.footprints,
                [&](const Footprint& footprint) { return !tables.contains(footprint.buffer); });
  return random_contents(tables_only);
}

}  // namespace ptxdma::cli
