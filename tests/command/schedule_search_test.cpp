#include "cli/schedule_search.hpp"

#include <doctest/doctest.h>

#include <functional>
#include <set>
#include <string>

namespace ptxdma::testing {
namespace {

using Json = cli::ScheduleJson;

/// Times are a function of the schedule, and of whether this is its first.
struct ModelTrack final : cli::Track {
  bool is_open() const override { return entered.size() < most_entries; }
  std::vector<std::optional<double>> enter(const std::vector<Json>& schedules) override {
    std::vector<std::optional<double>> times;
    for (const Json& schedule : schedules) {
      const bool runs = is_open() && schedule.value("engine", "") != "bulk" && entered.insert(schedule.dump()).second;
      times.push_back(runs ? std::optional(seconds(schedule, true)) : std::nullopt);
    }
    return times;
  }
  double time_again(const Json& schedule) override {
    CHECK(entered.contains(schedule.dump()));
    return seconds(schedule, false);
  }
  void announce_best(const Json& /*schedule*/, double /*seconds*/) override { ++announcements; }

  std::function<double(const Json&, bool)> seconds;
  size_t most_entries = 10000;
  std::set<std::string> entered{"{}"};
  int announcements = 0;
};

TEST_CASE("the search returns to keys whose best value a later gain has changed") {
  ModelTrack track;
  track.seconds = [](const Json& schedule, bool) {
    if (schedule.value("engine", "") != "cp.async") return 1.0;
    return schedule.value("dma_warps", 0) == 16 ? 0.8 : 0.9;
  };
  const Json best = cli::search_schedules(Json::object(), track);
  CHECK(best.at("engine") == "cp.async");
  CHECK(best.at("dma_warps") == 16);
  CHECK(track.announcements == 2);
  CHECK(track.is_open());
}

TEST_CASE("neither a lucky time nor a tiny gain makes a schedule the best") {
  ModelTrack track;
  track.seconds = [](const Json& schedule, bool first) {
    if (schedule.empty()) return 1.0;
    return first ? 0.5 : 0.998;
  };
  CHECK(cli::search_schedules(Json::object(), track).empty());
  CHECK(track.announcements == 0);
}

TEST_CASE("a gain counts although the track closes in its round") {
  ModelTrack track;
  track.most_entries = 2;
  track.seconds = [](const Json& schedule, bool) { return schedule.empty() ? 1.0 : 0.5; };
  CHECK_FALSE(cli::search_schedules(Json::object(), track).empty());
  CHECK(track.entered.size() == 2);
}

}  // namespace
}  // namespace ptxdma::testing
