#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <numeric>
#include <optional>
#include <shared_mutex>

#include "cli/bench_report.hpp"
#include "cli/commands.hpp"
#include "cli/measure.hpp"
#include "cli/parallel.hpp"
#include "cli/size_sweep.hpp"
#include "cli/suite.hpp"
#include "cli/testbed.hpp"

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
};

/// Reports a failure of `read` as that of the spec or suite at `origin`.
void try_reading(const std::string& origin, BenchReport& report, const std::function<void()>& read) {
  try {
    if (!report.inherited(origin)) read();
  } catch (...) {
    report.add(origin, current_failure());
  }
}

/// Each spec takes those of the sizes that it has.
std::vector<Entry> read_entries(const Options& options, BenchReport& report) {
  const SizeValues given = parse_sizes(options.sizes);
  SizeValues unused = given;
  std::vector<Entry> entries;
  const auto add_entry = [&](const SpecSource& source) {
    Spec spec = source.read();
    SizeValues own;
    for (const SizeParam& size : spec.signature.sizes) {
      if (const auto value = given.find(size.name); value != given.end()) own.insert(*value);
      unused.erase(size.name);
    }
    entries.push_back({make_job(source.origin, std::move(spec), own)});
  };
  for (const std::string& path : options.specs) {
    try_reading(path, report, [&] {
      for (const SpecSource& source : specs_in(path)) try_reading(source.origin, report, [&] { add_entry(source); });
    });
  }
  // A spec that has a record by now may be the one with that size.
  if (!unused.empty() && report.records().empty()) {
    throw InputError(fmt::format("--set {}: no spec has such a size; check its name", unused.begin()->first));
  }
  return entries;
}

/// A bad value refuses the whole sweep, before anything is timed.
std::vector<Entry> sweep_entries(const Options& options) {
  const std::vector<SpecSource> sources = specs_in(options.specs.front());
  if (options.specs.size() != 1 || sources.size() != 1)
    throw InputError("--sweep takes one spec; run the others separately");
  const SizeSweep sweep = parse_sweep(options.sweep);
  SizeValues sizes = parse_sizes(options.sizes);
  if (sizes.contains(sweep.name)) throw InputError(fmt::format("--set {}: it is swept too; keep one", sweep.name));
  const Spec spec = sources.front().read();
  std::vector<Entry> entries;
  for (const int64_t value : sweep.values) {
    sizes[sweep.name] = value;
    entries.push_back({make_job(sources.front().origin, spec, sizes), {{sweep.name, value}}});
  }
  return entries;
}

size_t host_memory_bytes() { return static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)); }

class Bench {
 public:
  Bench(const Options& options, BenchReport& report) : options_(options), report_(report) {}

  /// Returns false once a kernel's fault has cost the context; its entry is then the last one reported.
  bool run(std::span<Entry> batch) {
    in_parallel(batch.size(), [&](size_t i) { prepare(batch[i]); });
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
    const std::vector<size_t> lengths = buffer_lengths(entry.job);
    std::unique_lock alone(memory_, std::defer_lock);
    std::shared_lock together(memory_, std::defer_lock);
    if (std::reduce(lengths.begin(), lengths.end()) > share_) {
      alone.lock();
    } else {
      together.lock();
    }

    Testbed testbed(context_, entry.job);
    {
      // One kernel at a time, so that a fault is blamed on the right one.
      const std::lock_guard lock(gpu_);
      try {
        testbed.run(*entry.module);
      } catch (const RunError&) {
        if (culprit_ == nullptr && context_.is_lost()) culprit_ = &entry;
        throw;
      }
    }
    testbed.verdict().get();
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
  }

  const Options& options_;
  BenchReport& report_;
  const Context context_;
  const ptx::Target target_ = target_for(context_);
  /// The bytes of buffers that each thread may check at once. The host holds them about three times over.
  const size_t share_ = std::min(host_memory_bytes() / 4, context_.free_bytes() / 2) / usable_cores();
  std::shared_mutex memory_;
  std::mutex gpu_;
  Entry* culprit_ = nullptr;
};

/// After a fault, CUDA serves only a new process. That one gets the same command line, and the records so far.
bool continue_in_new_process(const Options& options, const std::string& records) {
  std::FILE* const file = std::tmpfile();  // It has no name, and goes with the processes.
  if (file == nullptr || std::fputs(records.c_str(), file) < 0 || std::fflush(file) != 0) return false;
  std::vector<std::string> words{"ptxdma", "bench", fmt::format("--resume=/proc/self/fd/{}", fileno(file))};
  words.append_range(options.words);
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  pid_t child = 0;
  return posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, argv.data(), environ) == 0 &&
         waitpid(child, nullptr, 0) == child;
}

[[noreturn]] void end_after_fault(const Options& options, const BenchReport& report) {
  if (!options.sweep.empty()) {
    report.finish();  // A sweep has one kernel, which has just faulted.
  } else if (!continue_in_new_process(options, report.records())) {
    complain("cannot start a new process for the remaining specs");
    report.finish();
  }
  // No destructors: every call into the lost context would fail.
  _exit(kExitFailure);
}

}  // namespace

int bench(const Options& options) {
  BenchReport report(options);
  std::vector<Entry> entries = options.sweep.empty() ? read_entries(options, report) : sweep_entries(options);
  if (entries.empty()) return report.finish();
  require_gpu("bench");

  Bench bench(options, report);
  std::vector<Entry> owned = std::move(entries);  // Modules must go before their context.
  for (size_t first = 0; first < owned.size(); first += kBatch) {
    if (!bench.run(std::span(owned).subspan(first, std::min(kBatch, owned.size() - first)))) {
      end_after_fault(options, report);
    }
  }
  return report.finish();
}

}  // namespace ptxdma::cli
