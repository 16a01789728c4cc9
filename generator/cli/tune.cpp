#include <fmt/format.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/measure.hpp"
#include "spec/reader.hpp"

namespace ptxdma::cli {
namespace {

using Json = nlohmann::ordered_json;
using Clock = std::chrono::steady_clock;

/// A smaller gain is noise.
constexpr double kWorthwhile = 0.995;

/// Each round tries its changes on the best schedule so far. The likeliest gains come first.
std::vector<std::vector<Json>> rounds() {
  std::vector<Json> teams;
  for (const bool specialized : {false, true}) {
    for (const int warps : {8, 4, 16}) {
      for (const int bytes : {64, 32, 128, 16}) {
        teams.push_back({{"specialized", specialized},
                         {"dma_warps", warps},
                         {"consumer_warps", specialized ? Json(warps) : Json()},
                         {"bytes_per_thread", bytes}});
      }
    }
  }
  const auto each = [](const char* key, std::initializer_list<Json> values) {
    std::vector<Json> changes;
    for (const Json& value : values) changes.push_back({{key, value}});
    return changes;
  };
  return {teams,
          each("run_bytes", {64, 128, 256, 512, 1024, 4096}),
          each("store_bytes", {4, 8, 16}),
          each("engine", {"ldg", "cp.async", "bulk"}),
          each("tiles_per_block", {1, 2, 4, 8}),
          each("load_cache", {"default", "l2_128", "l2_256", "no_allocate", "evict_first"}),
          each("store_cache", {"default", "cs"})};
}

class Tuner {
 public:
  Tuner(Job job, Json document)
      : job_(std::move(job)), document_(std::move(document)), before_(random_contents(job_)) {}

  /// Keeps the schedule if it is the fastest so far. Throws InputError for one that the spec or the GPU rules out.
  void attempt(const Json& schedule) {
    Json document = document_;
    document["schedule"] = schedule;
    job_.spec = read_spec(document.dump(), job_.origin);
    const Kernel kernel = compile_job(job_, target_);
    const std::string text = ptx::print(kernel.program, target_);
    if (!tried_.insert(text).second) return;

    const Module module(text, kernel.manifest);
    check(module, schedule);
    const double seconds = time_kernel(module, job_, spans_of(indices_), false);
    const bool wins = tried_.size() == 1 || seconds < kWorthwhile * best_seconds_;
    fmt::print(stderr, "{} {:10.2f} us  {}\n", wins ? '*' : ' ', seconds * 1e6, schedule.dump());
    if (!wins) return;
    best_seconds_ = seconds;
    document_ = std::move(document);
  }

  const Json& best() const { return document_; }
  double best_seconds() const { return best_seconds_; }
  size_t tried() const { return tried_.size(); }

 private:
  /// The reference is slow, so it judges only results that differ from the last right one.
  void check(const Module& module, const Json& schedule) {
    Buffers after = before_;
    run_on_gpu(module, job_.sizes, spans_of(after));
    if (after == right_) return;
    try {
      require_right(job_, before_, after);
    } catch (const RunError& error) {
      throw RunError(fmt::format("with the schedule {}, {}", schedule.dump(), error.what()));
    }
    right_ = std::move(after);
  }

  const Context context_;
  const ptx::Target target_ = target_for(context_);
  Job job_;
  Json document_;
  Buffers before_;
  Buffers right_;
  Buffers indices_ = random_indices(job_);
  std::set<std::string> tried_;
  double best_seconds_ = 0;
};

}  // namespace

void tune(const Options& options) {
  const auto deadline = Clock::now() + std::chrono::duration<double>(options.seconds);
  Job job = make_job(options.spec, read_spec_file(options.spec), parse_sizes(options.sizes));
  const std::vector<std::byte> bytes = read_bytes(options.spec, 0, true);
  const auto* text = reinterpret_cast<const char*>(bytes.data());
  const Json document = Json::parse(text, text + bytes.size(), nullptr, true, true);
  const OutputFiles output({options.tuned_spec});
  if (const auto no_gpu = why_no_gpu()) throw RunError(fmt::format("tune needs a GPU: {}", *no_gpu));

  Tuner tuner(std::move(job), document);
  tuner.attempt(document.value("schedule", Json::object()));
  const double first_seconds = tuner.best_seconds();
  for (const std::vector<Json>& round : rounds()) {
    const Json start = tuner.best().at("schedule");
    for (const Json& change : round) {
      if (Clock::now() >= deadline) break;
      Json schedule = start;
      schedule.merge_patch(change);
      try {
        tuner.attempt(schedule);
      } catch (const InputError&) {
        fmt::print(stderr, "   ruled out     {}\n", schedule.dump());
      }
    }
  }
  fmt::print(stderr, "The best of {} kernels takes {:.2f} us; the spec as given takes {:.2f} us.\n", tuner.tried(),
             tuner.best_seconds() * 1e6, first_seconds * 1e6);
  const std::string result = tuner.best().dump(2) + '\n';
  output.write_text({result});
}

}  // namespace ptxdma::cli
