#include <fmt/format.h>

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/parallel.hpp"
#include "cli/schedule_search.hpp"
#include "cli/testbed.hpp"
#include "spec/reader.hpp"

namespace ptxdma::cli {
namespace {

using Json = ScheduleJson;
using Clock = std::chrono::steady_clock;

/// Compiles a spec under each schedule, checks the kernel's result on the GPU and times it.
class GpuTrack final : public Track {
 public:
  /// Enters the spec's own schedule, however short the time is.
  GpuTrack(Job job, Json document, const Json& own, Clock::time_point start, double seconds)
      : job_(std::move(job)), document_(std::move(document)), start_(start), seconds_(seconds) {
    report('*', own, check_and_time(own, *load(own)));
  }

  bool is_open() const override { return elapsed() < seconds_; }

  std::vector<std::optional<double>> enter(const std::vector<Json>& schedules) override {
    std::vector<std::optional<double>> times(schedules.size());
    // In batches, since loading disturbs timing, and the time must not all go to kernels that are never run.
    const size_t batch = usable_cores();
    for (size_t first = 0; first < schedules.size(); first += batch) {
      std::vector<std::optional<Module>> modules(std::min(batch, schedules.size() - first));
      in_parallel(modules.size(), [&](size_t i) {
        if (is_open()) modules[i] = load_if_allowed(schedules[first + i]);
      });
      for (size_t i = 0; i < modules.size() && is_open(); ++i) {
        if (!modules[i]) continue;
        times[first + i] = check_and_time(schedules[first + i], std::move(*modules[i]));
        report(' ', schedules[first + i], *times[first + i]);
      }
    }
    return times;
  }

  double time_again(const Json& schedule) override { return testbed_.seconds_in_graph(modules_.at(schedule.dump())); }

  void announce_best(const Json& schedule, double seconds) override { report('*', schedule, seconds); }

  /// Waits for the reference, and throws RunError if any result so far was wrong.
  void require_right_results() {
    while (!verdicts_.empty()) hear_oldest_verdict();
  }

  size_t kernels_timed() const { return modules_.size(); }

  Json spec_with(const Json& schedule) const {
    Json document = document_;
    document["schedule"] = schedule;
    return document;
  }

 private:
  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  void report(char mark, const Json& schedule, double seconds) const {
    fmt::print(stderr, "{:5.1f} s {} {:10.2f} us  {}\n", elapsed(), mark, seconds * 1e6, schedule.dump());
  }

  /// Nothing for a kernel that has been loaded before. Any thread may call this.
  std::optional<Module> load(const Json& schedule) {
    const Job job{job_.origin, read_spec(spec_with(schedule).dump(), job_.origin), job_.sizes};
    const Kernel kernel = compile_job(job, target_);
    const std::string text = ptx::print(kernel.program, target_);
    if (const std::lock_guard lock(mutex_); !texts_.insert(text).second) return std::nullopt;
    context_.make_current();
    return Module(text, kernel.manifest);
  }

  std::optional<Module> load_if_allowed(const Json& schedule) {
    try {
      return load(schedule);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  static void blaming(const Json& schedule, const std::function<void()>& action) {
    try {
      action();
    } catch (const RunError& error) {
      throw RunError(fmt::format("with the schedule {}, {}", schedule.dump(), error.what()));
    }
  }

  void hear_oldest_verdict() {
    blaming(verdicts_.front().first, [&] { verdicts_.front().second.get(); });
    verdicts_.pop_front();
  }

  double check_and_time(const Json& schedule, Module module) {
    blaming(schedule, [&] { testbed_.run(module); });
    verdicts_.emplace_back(schedule, testbed_.verdict());
    while (!verdicts_.empty() &&
           verdicts_.front().second.wait_for(Clock::duration::zero()) == std::future_status::ready) {
      hear_oldest_verdict();
    }
    modules_.emplace(schedule.dump(), std::move(module));
    return time_again(schedule);
  }

  const Job job_;
  const Json document_;
  const Clock::time_point start_;
  const double seconds_;
  const Context context_;
  const ptx::Target target_ = target_for(context_);
  Testbed testbed_{context_, job_};
  std::deque<std::pair<Json, std::shared_future<void>>> verdicts_;
  std::map<std::string, Module> modules_;
  std::mutex mutex_;
  std::set<std::string> texts_;
};

}  // namespace

void tune(const Options& options) {
  const Clock::time_point start = Clock::now();
  Job job = make_job(options.spec, read_spec_file(options.spec), parse_sizes(options.sizes));
  const Json document = Json::parse(read_text(options.spec), nullptr, true, true);
  const OutputFiles output({options.output.empty() ? "/dev/stdout" : options.output});
  require_gpu("tune");

  const Json own = document.value("schedule", Json::object());
  GpuTrack track(std::move(job), document, own, start, options.seconds);
  const Json best = search_schedules(own, track);
  const double own_seconds = track.time_again(own);
  const double best_seconds = best == own ? own_seconds : track.time_again(best);
  track.require_right_results();
  fmt::print(stderr, "The best of {} kernels takes {:.2f} us; the spec as given takes {:.2f} us.\n",
             track.kernels_timed(), 1e6 * best_seconds, 1e6 * own_seconds);
  output.write_text({track.spec_with(best).dump(2) + '\n'});
}

}  // namespace ptxdma::cli
