#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <shared_mutex>
#include <thread>

#include "cli/bench_report.hpp"
#include "cli/commands.hpp"
#include "cli/measure.hpp"
#include "cli/size_sweep.hpp"
#include "spec/reader.hpp"

namespace ptxdma::cli {
namespace {

/// Specs are prepared together and then timed one by one, this many at a time, which bounds memory.
constexpr size_t kBatch = 64;

struct Entry {
  Job job;
  /// The value of the swept size, if there is one.
  SizeValues swept;
  std::optional<Module> module;
  Buffers indices;
  std::optional<Failure> failure;
  bool reported = false;
};

/// Each spec takes those of the sizes that it has.
std::vector<Entry> read_entries(const Options& options, BenchReport& report) {
  const SizeValues given = parse_sizes(options.sizes);
  SizeValues unused = given;
  std::vector<Entry> entries;
  for (const std::string& origin : options.specs) {
    try {
      Spec spec = read_spec_file(origin);
      SizeValues own;
      for (const SizeParam& size : spec.signature.sizes) {
        if (const auto value = given.find(size.name); value != given.end()) own.insert(*value);
        unused.erase(size.name);
      }
      entries.push_back({make_job(origin, std::move(spec), own)});
    } catch (...) {
      report.add(origin, current_failure());
    }
  }
  if (!unused.empty() && entries.size() == options.specs.size()) {
    throw InputError(fmt::format("--set {}: no spec has such a size; check its name", unused.begin()->first));
  }
  return entries;
}

/// A bad value refuses the whole sweep, before anything is timed.
std::vector<Entry> sweep_entries(const Options& options) {
  if (options.specs.size() != 1) throw InputError("--sweep takes one spec; run the others separately");
  const SizeSweep sweep = parse_sweep(options.sweep);
  SizeValues sizes = parse_sizes(options.sizes);
  if (sizes.contains(sweep.name)) throw InputError(fmt::format("--set {}: it is swept too; keep one", sweep.name));
  const Spec spec = read_spec_file(options.specs.front());
  std::vector<Entry> entries;
  for (const int64_t value : sweep.values) {
    sizes[sweep.name] = value;
    entries.push_back({make_job(options.specs.front(), spec, sizes), {{sweep.name, value}}});
  }
  return entries;
}

class Bench {
 public:
  Bench(const Options& options, BenchReport& report) : options_(options), report_(report) {}

  /// Returns false once a kernel's fault has cost the context; its entry is then the last one reported.
  bool run(std::span<Entry> batch) {
    prepare_all(batch);
    if (culprit_ != nullptr) {
      finish(*culprit_);
      return false;
    }
    // Measured for every batch, to raise the clocks again after the pause.
    const double copy_seconds = time_copy(kCopyBytes, false);
    if (!report_.started()) report_.start(context_.device_name(), 2 * kCopyBytes / copy_seconds);
    for (Entry& entry : batch) {
      finish(entry);
      if (context_.is_lost()) return false;
      entry.module.reset();
      entry.indices = {};
    }
    return true;
  }

 private:
  void prepare_all(std::span<Entry> batch) {
    std::atomic<size_t> next = 0;
    std::vector<std::jthread> threads;
    while (threads.size() < std::min(threads_, batch.size())) {
      threads.emplace_back([&] {
        for (size_t i = next++; i < batch.size(); i = next++) prepare(batch[i]);
      });
    }
  }

  void prepare(Entry& entry) noexcept {
    try {
      context_.make_current();
      entry.module = load_job(entry.job, target_);
      if (!options_.no_check) check_result(entry);
      entry.indices = random_indices(entry.job);
    } catch (...) {
      entry.failure = current_failure();
    }
  }

  void check_result(Entry& entry) {
    // A check holds its buffers about three times over. One that needs more than a thread's share runs alone.
    const std::vector<size_t> lengths = buffer_lengths(entry.job);
    const auto memory = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    std::unique_lock alone(host_memory_, std::defer_lock);
    std::shared_lock together(host_memory_, std::defer_lock);
    if (std::reduce(lengths.begin(), lengths.end()) > memory / 4 / threads_) {
      alone.lock();
    } else {
      together.lock();
    }

    Buffers before = random_contents(entry.job);
    Buffers after = before;
    {
      // One kernel at a time, so that a fault is blamed on the right one.
      const std::lock_guard lock(gpu_);
      try {
        run_on_gpu(*entry.module, entry.job.sizes, spans_of(after));
      } catch (const RunError&) {
        if (culprit_ == nullptr && context_.is_lost()) culprit_ = &entry;
        throw;
      }
    }
    require_right(entry.job, before, after);
  }

  void finish(Entry& entry) {
    const Job& job = entry.job;
    Timing timing{job.origin, job.spec.name, entry.swept};
    try {
      if (!entry.failure) {
        timing.useful_bytes = useful_bytes(job);
        timing.seconds = time_kernel(*entry.module, job, spans_of(entry.indices), options_.graph);
        timing.memcpy_seconds = time_copy(timing.useful_bytes / 2, options_.graph);
      }
    } catch (...) {
      entry.failure = current_failure();
    }
    if (entry.failure) {
      report_.add(job.origin, *entry.failure);
    } else {
      report_.add(timing);
    }
    entry.reported = true;
  }

  const Options& options_;
  BenchReport& report_;
  const Context context_;
  const ptx::Target target_ = target_for(context_);
  const size_t threads_ = std::max(1U, std::thread::hardware_concurrency());
  std::shared_mutex host_memory_;
  std::mutex gpu_;
  Entry* culprit_ = nullptr;
};

/// After a fault, CUDA serves only a new process. This one waits for it, and exits with failure whatever it does.
[[noreturn]] void continue_in_new_process(const Options& options, const std::vector<Entry>& entries) {
  std::vector<std::string> words{"ptxdma", "bench"};
  if (options.json) words.emplace_back("--json");
  if (options.graph) words.emplace_back("--graph");
  if (options.no_check) words.emplace_back("--no-check");
  std::vector<std::string> specs;
  std::set<std::string> names;
  for (const Entry& entry : entries) {
    if (entry.reported || !entry.swept.empty()) continue;  // A sweep has one kernel, which has just faulted.
    specs.push_back(entry.job.origin);
    for (const auto& size : entry.job.sizes) names.insert(size.first);
  }
  for (const auto& [name, value] : parse_sizes(options.sizes)) {
    if (names.contains(name)) words.push_back(fmt::format("--set={}={}", name, value));
  }
  words.emplace_back("--");
  words.insert(words.end(), specs.begin(), specs.end());

  if (!specs.empty()) {
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);
    pid_t child = 0;
    if (posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, argv.data(), environ) != 0 ||
        waitpid(child, nullptr, 0) != child) {
      complain("cannot start a new process for the remaining specs");
    }
  }
  // No destructors: every call into the lost context would fail.
  _exit(kExitFailure);
}

}  // namespace

int bench(const Options& options) {
  BenchReport report(options);
  std::vector<Entry> entries = options.sweep.empty() ? read_entries(options, report) : sweep_entries(options);
  if (entries.empty()) return report.exit_code();
  if (const auto no_gpu = why_no_gpu()) throw RunError(fmt::format("bench needs a GPU: {}", *no_gpu));

  Bench bench(options, report);
  std::vector<Entry> owned = std::move(entries);  // Modules must go before their context.
  for (size_t first = 0; first < owned.size(); first += kBatch) {
    if (!bench.run(std::span(owned).subspan(first, std::min(kBatch, owned.size() - first)))) {
      continue_in_new_process(options, owned);
    }
  }
  return report.exit_code();
}

}  // namespace ptxdma::cli
