#include "plan/probe.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "emulator/traffic.hpp"

namespace ptxdma::plan {
namespace {

/// The row that a random index gives a position.
int64_t drawn(int64_t position, int64_t rows) {
  return static_cast<int64_t>(std::minstd_rand(1 + position * position * 7919)()) % rows;
}

}  // namespace

template <typename Along>
Probe::Probe(const BoxPlan& plan, const Sweep& sweep, Along along) : lanes_(std::min(threads_of(sweep), 2 * kWarp)) {
  std::vector<int64_t> position(plan.layout.rank());
  for (size_t lane = 0; lane < lanes_; ++lane) {
    std::ranges::fill(position, 0);
    auto thread = static_cast<int64_t>(lane) / sweep.front().threads;
    for (size_t k = 1; k < sweep.size(); thread /= sweep[k++].threads) {
      position[sweep[k].axis] = thread % sweep[k].threads * (sweep[k].blocked ? sweep[k].steps() : 1);
    }
    along(static_cast<int64_t>(lane) % sweep.front().threads, position);
    positions_.append_range(position);
  }
}

Probe Probe::of_loads(const BoxPlan& plan) {
  return {plan, plan.load.sweep, [&](int64_t access, std::vector<int64_t>& position) {
            int64_t start = plan.tile.row_start.value;
            for (int k = 0; k < plan.layout.rank(); ++k) start += position[k] * plan.layout.axes[k].src_stride;
            position[0] = access * plan.load.chunk - floor_mod(start, plan.load.chunk);
          }};
}

Probe Probe::of_stores(const BoxPlan& plan) {
  Probe probe{plan, plan.store.sweep, [&](int64_t access, std::vector<int64_t>& position) {
                const std::vector<AxisLayout>& axes = plan.layout.axes;
                int64_t start = plan.tile.run_start.value;
                for (int k = 0; k < plan.layout.rank(); ++k) start += position[k] * axes[k].dst_stride;
                int64_t byte = access * plan.store.word - floor_mod(start, plan.store.window) + plan.tile.lead_bytes;
                byte = std::max<int64_t>(byte, 0);
                if (const int period = plan.store.rotation_period)
                  byte += access / period * plan.store.piece % plan.store.word;
                for (int k = plan.tile.cut; k >= 0; byte %= axes[k--].dst_stride)
                  position[k] = byte / axes[k].dst_stride;
              }};
  if (const auto k = plan.tile.pulled_gather) {
    probe.gathered_axis_ = *k;
    probe.choices_ = plan.layout.axes[*k].src_rows;
  }
  return probe;
}

double Probe::per_warp(size_t total) const {
  return static_cast<double>(total) / static_cast<double>(ceil_div(static_cast<int64_t>(lanes_), kWarp));
}

double Probe::wavefronts(const SharedLayout& shared, int bytes) const {
  const size_t rank = shared.pitch.size();
  size_t total = 0;
  for (size_t first = 0; first < lanes_; first += kWarp) {
    emulator::WarpAccess access{.bytes = bytes};
    for (size_t lane = first; lane < std::min(lanes_, first + kWarp); ++lane) {
      const int64_t* position = &positions_[lane * rank];
      int64_t address = int64_t{1} << 30;
      for (size_t k = 0; k < rank; ++k)
        address += (std::cmp_equal(k, gathered_axis_) ? drawn(position[k], choices_) : position[k]) * shared.pitch[k];
      if (shared.skew_bytes != 0) address += position[shared.skew_axis] / shared.skew_period * shared.skew_bytes;
      access.addresses[lane - first] = address & -int64_t{bytes};
      access.lanes |= 1U << (lane - first);
    }
    total += emulator::shared_wavefronts(access);
  }
  return per_warp(total);
}

template <typename Address>
double Probe::distinct(int unit, Address address) const {
  std::vector<std::pair<size_t, int64_t>> touched;
  for (size_t lane = 0; lane < lanes_; ++lane)
    touched.emplace_back(lane / kWarp, floor_div(address(&positions_[lane * positions_.size() / lanes_]), unit));
  std::ranges::sort(touched);
  return per_warp(touched.size() - std::ranges::unique(touched).size());
}

double Probe::units(const Layout& layout, Side side, int unit) const {
  return distinct(unit, [&](const int64_t* position) {
    int64_t address = 0;
    for (const AxisLayout& axis : layout.axes) {
      const int64_t along = *position++;
      address += (axis.indexed(side) ? drawn(along, axis.rows(side)) : along) * axis.stride(side);
    }
    return address;
  });
}

double Probe::index_lines(const Index& index) const {
  return distinct(
      kLine, [&](const int64_t* position) { return position[gathered_axis_] / index.block * bytes_of(index.dtype); });
}

}  // namespace ptxdma::plan
