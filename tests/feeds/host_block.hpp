#pragma once

// Enough of CUDA to run feed/device.cuh on the host, with one thread standing for each warp.

#include <algorithm>
#include <array>
#include <bit>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's own names
#define __device__
#define __host__
#define __shared__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

struct Dimensions {
  unsigned x = 0;
  unsigned y = 1;
  unsigned z = 1;
};
inline thread_local Dimensions threadIdx;
inline Dimensions blockIdx;
inline Dimensions blockDim;
inline Dimensions gridDim;

[[noreturn]] inline void __trap() { throw std::runtime_error("trap"); }
inline unsigned __cvta_generic_to_shared(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
// NOLINTEND(bugprone-reserved-identifier)

namespace ptxdma::device {

/// Runs one warp at a time until it waits, always the first that can go on or always the last. So each role gets as
/// far ahead of the others as the barriers allow, and a run is repeatable.
class HostBlock {
 public:
  /// Returns the first failure, if any.
  std::string run(bool last_first, const std::function<void()>& kernel) {
    last_first_ = last_first;
    states_.assign(blockDim.x / 32, kReady);
    arrived_ = {};
    failure_.clear();
    pick();
    std::vector<std::jthread> warps;
    for (int warp = 0; warp < std::ssize(states_); ++warp) warps.emplace_back([&, warp] { run_warp(warp, kernel); });
    warps.clear();
    for (const uint32_t waiting : arrived_) {
      if (waiting != 0) fail("an arrival is left over");
    }
    return failure_;
  }

  void arrive(int id, int threads, bool waits) {
    const int warp = static_cast<int>(threadIdx.x / 32);
    if ((arrived_.at(id) >> warp & 1) != 0) throw std::runtime_error("a warp arrives twice");
    arrived_[id] |= 1U << warp;
    if (waits) states_[warp] = id;
    if (std::popcount(arrived_[id]) * 32 == threads) {
      arrived_[id] = 0;
      std::ranges::replace(states_, id, kReady);
    }
    pick();
    await_turn(warp);
  }

  unsigned shared_bytes = 0;

 private:
  /// Any other state is the barrier that the warp waits on.
  static constexpr int kReady = -1;
  static constexpr int kDone = -2;

  void fail(const std::string& failure) {
    if (failure_.empty()) failure_ = failure;
  }

  void pick() {
    const std::lock_guard lock(mutex_);
    running_ = -1;
    for (int warp = 0; warp < std::ssize(states_); ++warp) {
      if (states_[warp] == kReady && (running_ < 0 || last_first_)) running_ = warp;
    }
    if (running_ < 0) {
      running_ = static_cast<int>(std::ranges::max_element(states_) - states_.begin());
    }
    turn_.notify_all();
  }

  /// A warp that gets its turn while it still waits has no one left to wait for.
  void await_turn(int warp) {
    std::unique_lock lock(mutex_);
    turn_.wait(lock, [&] { return running_ == warp; });
    if (states_[warp] != kReady) throw std::runtime_error("deadlock");
  }

  void run_warp(int warp, const std::function<void()>& kernel) {
    threadIdx.x = 32 * warp;
    try {
      await_turn(warp);
      kernel();
    } catch (const std::runtime_error& error) {
      fail(error.what());
    }
    states_[warp] = kDone;
    pick();
  }

  bool last_first_ = false;
  std::vector<int> states_;
  std::array<uint32_t, 16> arrived_{};
  std::string failure_;
  int running_ = 0;
  std::mutex mutex_;
  std::condition_variable turn_;
};

inline HostBlock host_block;

template <int Id, int Threads, bool Waits>
void named_barrier() {
  host_block.arrive(Id, Threads, Waits);
}

/// A thread's asynchronous copies, by group; the last is still open. Each lands only when it is awaited.
inline thread_local std::deque<std::vector<std::function<void()>>> copy_groups(1);
inline void group_copies() { copy_groups.emplace_back(); }
template <int Later>
void await_groups() {
  for (; copy_groups.size() > Later + 1; copy_groups.pop_front()) {
    for (const auto& land : copy_groups.front()) land();
  }
}

inline unsigned dynamic_shared_bytes() { return host_block.shared_bytes; }

}  // namespace ptxdma::device
