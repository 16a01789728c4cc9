#include "emulator/barriers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace ptxdma::emulator {
namespace {

void advance_to(Lanes<Epoch>& clock, const Lanes<Epoch>& other) {
  for (size_t warp = 0; warp < clock.size(); ++warp) clock[warp] = std::max(clock[warp], other[warp]);
}

}  // namespace

void Barriers::start_block() {
  const Epoch past = std::ranges::max_element(warps_, {}, &Warp::epoch)->epoch;
  for (Warp& warp : warps_) {
    warp.epoch = past + 1;
    warp.seen.fill(past);
  }
}

void Barriers::check_arrival(int warp, const ptx::Barrier& barrier) const {
  const auto& [current, previous] = states_[barrier.id];
  const auto misuse = [](std::string text) { return Violation{FaultKind::barrier_misuse, std::move(text)}; };
  const auto twice = [&] { return misuse(fmt::format("can arrive twice on barrier {} before it resets", barrier.id)); };
  if (current.arrived >> warp & 1) throw twice();
  if (current.arrived != 0 && current.threads != barrier.threads) {
    throw misuse(fmt::format("counts {} threads on barrier {}, but warp {} counted {}", barrier.threads, barrier.id,
                             std::countr_zero(current.arrived), current.threads));
  }
  // The last round is over only by luck, unless all of its arrivals happen before this one.
  for_each_bit(previous.arrived, [&](int other) {
    if (other == warp || is_ordered(other, previous.arrivals[other], warp)) return;
    if (previous.arrived >> warp & 1) throw twice();
    throw misuse(fmt::format("can take the place of warp {} on barrier {}: more warps can arrive than its {} threads",
                             other, barrier.id, previous.threads));
  });
}

void Barriers::arrive(int warp, const ptx::Barrier& barrier) {
  check_arrival(warp, barrier);
  auto& [current, previous] = states_[barrier.id];
  current.threads = barrier.threads;
  current.arrived |= WarpMask{1} << warp;
  current.arrivals[warp] = warps_[warp].epoch++;
  advance_to(current.seen, warps_[warp].seen);
  if (barrier.waits) current.waiting |= WarpMask{1} << warp;
  waiting_ |= current.waiting;
  if (std::popcount(current.arrived) * kWarp < current.threads) return;

  advance_to(current.seen, current.arrivals);
  for_each_bit(current.waiting, [&](int waiter) { advance_to(warps_[waiter].seen, current.seen); });
  waiting_ &= ~current.waiting;
  previous = std::exchange(current, {});
}

std::vector<Barriers::Pending> Barriers::pending() const {
  std::vector<Pending> found;
  for (int id = 0; id < ptx::kBarrierIds; ++id) {
    const Round& round = states_[id].current;
    if (round.arrived != 0) found.push_back({id, round.threads, round.arrived, round.waiting});
  }
  return found;
}

}  // namespace ptxdma::emulator
