#include "cli/schedule_search.hpp"

#include <algorithm>

namespace ptxdma::cli {
namespace {

using Json = ScheduleJson;
/// Merge patches, in which null gives a key back to the planner.
using Changes = std::vector<Json>;

/// A smaller gain is not worth fixing a schedule for.
constexpr double kWorthwhile = 0.995;
constexpr int kRematches = 3;
/// The fastest of a round may only have been lucky.
constexpr size_t kChallengersPerRound = 2;

Changes each(const char* key, std::initializer_list<Json> values) {
  Changes changes;
  for (const Json& value : values) changes.push_back({{key, value}});
  return changes;
}

Changes combined(const Changes& outer, const Changes& inner) {
  Changes changes;
  for (const Json& first : outer) {
    for (const Json& second : inner) changes.emplace_back(first).update(second);
  }
  return changes;
}

Changes teams() {
  Changes changes;
  for (const int warps : {8, 4, 6, 2, 16}) {
    changes.push_back({{"specialized", false}, {"dma_warps", warps}, {"consumer_warps", nullptr}});
  }
  for (const auto& [dma, consumers] : {std::pair{4, 4}, {2, 2}, {8, 4}, {4, 2}, {1, 1}}) {
    changes.push_back({{"specialized", true}, {"dma_warps", dma}, {"consumer_warps", consumers}});
  }
  return combined(changes, each("bytes_per_thread", {64, 32, 128}));
}

Changes pipelines() {
  Changes changes;
  for (const auto& [tiles, stages] : {std::pair{1, 1}, {2, 1}, {2, 2}, {4, 2}, {8, 3}}) {
    changes.push_back({{"tiles_per_block", tiles}, {"stages", stages}});
  }
  return changes;
}

/// Keys that depend on each other share a round. The likeliest gains come first.
std::vector<Changes> rounds() {
  return {teams(),
          combined(each("store_bytes", {nullptr, 4, 8, 16}), each("run_bytes", {nullptr, 128, 256, 512, 1024, 4096})),
          combined(each("engine", {"ldg", "cp.async", "bulk"}), pipelines()),
          combined(each("store_cache", {nullptr, "cs"}),
                   each("load_cache", {"default", "l2_128", "l2_256", "no_allocate", "evict_first"}))};
}

class Search {
 public:
  Search(Json start, Track& track) : track_(track), best_(std::move(start)), best_seconds_(track.time_again(best_)) {}

  /// Returns whether there is a new best.
  bool play_round(const Changes& changes) {
    std::vector<Json> schedules;
    for (const Json& change : changes) schedules.emplace_back(best_).merge_patch(change);
    const std::vector<std::optional<double>> times = track_.enter(schedules);

    std::vector<std::pair<double, size_t>> challengers;
    for (size_t i = 0; i < times.size(); ++i) {
      if (times[i] && *times[i] < kWorthwhile * best_seconds_) challengers.emplace_back(*times[i], i);
    }
    std::ranges::sort(challengers);
    challengers.resize(std::min(challengers.size(), kChallengersPerRound));
    bool gained = false;
    for (const auto& challenger : challengers) gained |= challenge(schedules[challenger.second]);
    return gained;
  }

  const Json& best() const { return best_; }

 private:
  /// The two take turns, so that a drift of the clocks meets both.
  bool challenge(const Json& schedule) {
    double seconds = 0;
    for (int rematch = 0; rematch < kRematches; ++rematch) {
      best_seconds_ = track_.time_again(best_);
      seconds = track_.time_again(schedule);
      if (seconds >= kWorthwhile * best_seconds_) return false;
    }
    best_ = schedule;
    best_seconds_ = seconds;
    track_.announce_best(best_, seconds);
    return true;
  }

  Track& track_;
  Json best_;
  double best_seconds_;
};

}  // namespace

ScheduleJson search_schedules(ScheduleJson start, Track& track) {
  Search search(std::move(start), track);
  const std::vector<Changes> all = rounds();
  for (size_t round = 0, without_gain = 0; without_gain < all.size() && track.is_open(); ++round) {
    // A round that has just gained has nothing more to offer until another does.
    without_gain = search.play_round(all[round % all.size()]) ? 1 : without_gain + 1;
  }
  return search.best();
}

}  // namespace ptxdma::cli
