#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

namespace ptxdma::cli {

/// The value of a spec's `schedule`.
using ScheduleJson = nlohmann::ordered_json;

/// Where schedules are timed.
class Track {
 public:
  virtual ~Track() = default;

  virtual bool is_open() const = 0;
  /// The seconds that each takes. Nothing for one that is ruled out, repeats an earlier kernel or comes too late.
  virtual std::vector<std::optional<double>> enter(const std::vector<ScheduleJson>& schedules) = 0;
  /// For a schedule that has had a time.
  virtual double time_again(const ScheduleJson& schedule) = 0;
  virtual void announce_best(const ScheduleJson& schedule, double seconds) = 0;
};

/// Changes a few keys at a time, starting from a schedule that has had a time, until nothing gains or the track closes.
/// A schedule becomes the best only by beating it again in each of several rematches.
ScheduleJson search_schedules(ScheduleJson start, Track& track);

}  // namespace ptxdma::cli
