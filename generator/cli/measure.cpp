#include "cli/measure.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <set>

#include "spec/windows.hpp"

namespace ptxdma::cli {
namespace {

constexpr double kRoundSeconds = 2e-3;
constexpr int kMostCallsPerRound = 200;
constexpr size_t kRounds = 5;

int64_t index_bytes(const std::optional<Index>& index, int64_t positions, const SizeValues& sizes) {
  if (!index) return 0;
  const int64_t start = index->start.evaluate(sizes);
  return ((start + positions - 1) / index->block - start / index->block + 1) * bytes_of(index->dtype);
}

int64_t useful_bytes(const Transfer& transfer, const SizeValues& sizes) {
  std::vector<int64_t> shape;
  for (const Polynomial& extent : transfer.shape) shape.push_back(extent.evaluate(sizes));
  if (std::ranges::count(shape, 0) > 0) return 0;

  int64_t written = 0;
  for (const Window& window : written_windows(transfer)) {
    int64_t cells = 1;
    for (const WindowAxis& axis : window) cells *= axis.count.evaluate(sizes);
    written += cells;
  }
  // Only `memory` reads cells beyond the shape, and a broadcast axis reads the same ones again.
  const auto padded = [&](int axis) {
    return shape[axis] + transfer.halo.radius[axis].before + transfer.halo.radius[axis].after;
  };
  int64_t distinct = 1;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (transfer.src.strides[axis].evaluate(sizes) == 0) continue;
    distinct *= transfer.halo.boundary == Boundary::memory ? padded(axis) : shape[axis];
  }

  const std::optional<Index>& gather = transfer.src.index;
  const std::optional<Index>& scatter = transfer.dst.index;
  return (std::min(distinct, written) + written) * transfer.element_bytes +
         index_bytes(gather, gather ? shape[gather->axis] : 0, sizes) +
         index_bytes(scatter, scatter ? padded(transfer.permute[scatter->axis]) : 0, sizes);
}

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

int64_t useful_bytes(const Job& job) {
  int64_t bytes = 0;
  for (const Transfer& transfer : job.spec.transfers) bytes += useful_bytes(transfer, job.sizes);
  return bytes;
}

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
