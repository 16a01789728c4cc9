// Times each spec's limit kernel, which makes the same global accesses and nothing else, beside ptxdma's kernel.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <future>
#include <map>
#include <nlohmann/json.hpp>

#include "arithmetic.hpp"
#include "cli/measure.hpp"
#include "cli/suite.hpp"
#include "limit_variants.hpp"

namespace ptxdma::limits {
namespace {

/// Specs are prepared together and then timed one by one, this many at a time.
constexpr size_t kBatch = 48;

struct Options {
  std::vector<std::string> specs;
  bool limit_only = false;
  bool check = false;
};

struct Case {
  cli::Job job;
  Buffers indices;
  std::optional<Module> module;
};

/// Varies one choice at a time, and keeps whatever is fastest.
class Search {
 public:
  Search(const LimitKernels& kernels, const Stream& stream) : kernels_(kernels), stream_(stream) {
    if (kernels.writes_parts_of(kSector)) best_.prefetch = Prefetch::sectors;
    vary(&Variant::accesses_per_thread, {2, 1, 4});
    vary(&Variant::load_hint, {LoadHint::l2_64, LoadHint::l2_128, LoadHint::no_allocate, LoadHint::evict_first});
    if (kernels.writes_parts_of(kDramAtom)) {
      vary(&Variant::prefetch, {Prefetch::none, Prefetch::atoms});
      if (best_.prefetch != Prefetch::none) vary(&Variant::prefetch_lead, {256, 1024});
      vary(&Variant::narrow_stores, {true});
    }
    vary(&Variant::streaming_stores, {true});
    vary(&Variant::threads, {128, 64});
    vary(&Variant::accesses_per_thread, {1, 2, 4, 8, 16});
  }

  const Variant& best() const { return best_; }
  const std::map<Variant, double>& seconds() const { return seconds_; }

 private:
  template <class Choice>
  void vary(Choice Variant::* member, std::initializer_list<Choice> choices) {
    Variant variant = best_;
    for (const Choice choice : choices) {
      variant.*member = choice;
      if (time(variant) < time(best_)) best_ = variant;
    }
  }

  double time(const Variant& variant) {
    constexpr int kLaunches = 2;
    const auto [entry, is_new] = seconds_.try_emplace(variant);
    if (!is_new) return entry->second;
    const LimitKernel kernel = kernels_.kernel(variant);
    launch(kernel, stream_);
    const auto launches = [&] {
      for (int k = 0; k < kLaunches; ++k) launch(kernel, stream_);
    };
    return entry->second = timer_.seconds(stream_, launches) / kLaunches;
  }

  const LimitKernels& kernels_;
  const Stream& stream_;
  const EventTimer timer_;
  Variant best_;
  std::map<Variant, double> seconds_;
};

Case prepare(const cli::SpecSource& source, const Context& context, bool limit_only) {
  context.make_current();
  Case prepared{cli::make_job(source.origin, source.read(), {})};
  prepared.indices = cli::random_indices(prepared.job);
  if (!limit_only) prepared.module = cli::load_job(prepared.job, cli::target_for(context));
  return prepared;
}

/// From a source of zeros, a limit kernel must leave what the real transfer does.
void check_stores(const Case& prepared, const LimitKernel& kernel, const cli::DeviceBuffers& device,
                  const std::vector<size_t>& lengths) {
  Buffers before;
  for (size_t k = 0; k < lengths.size(); ++k) {
    const bool written = prepared.job.spec.signature.buffers[k].written;
    before.emplace_back(lengths[k], written ? std::byte{0xff} : std::byte{0});
    if (!prepared.indices.empty()) std::ranges::copy(prepared.indices[k], before.back().begin());
  }
  Buffers after = before;
  const Stream stream;
  device.upload(stream, spans_of(before));
  launch(kernel, stream);
  device.download(stream, spans_of(after));
  cli::require_right(prepared.job, before, after);
}

/// Speeds are percentages of `copy_rate`.
nlohmann::ordered_json measure(Case& prepared, double copy_rate, bool check) {
  const cli::Job& job = prepared.job;
  const auto percent = [&](double seconds) {
    return std::round(1000 * static_cast<double>(cli::useful_bytes(job)) / seconds / copy_rate) / 10;
  };
  const Stream stream;
  // Whole chunks are read, and the sectors beside the destination's are prefetched.
  std::vector<size_t> lengths = cli::buffer_lengths(job);
  for (size_t& length : lengths) length += 2 * kSector;
  const cli::DeviceBuffers buffers(job.spec.signature, lengths);
  buffers.upload(stream, spans_of(prepared.indices));

  const LimitKernels kernels(job, buffers.pointers());
  const Search search(kernels, stream);
  const LimitKernel best = kernels.kernel(search.best());
  nlohmann::ordered_json row{{"name", job.spec.name},
                             {"limit", percent(cli::seconds_per_call(stream, false, [&] { launch(best, stream); }))}};
  if (const auto& module = prepared.module) {
    row["ptxdma"] =
        percent(cli::seconds_per_call(stream, false, [&] { module->launch(stream, buffers.pointers(), job.sizes); }));
  }
  row["best"] = search.best().str();
  for (const auto& [variant, seconds] : search.seconds()) {
    row["variants"][variant.str()] = percent(seconds);
    if (check) check_stores(prepared, kernels.kernel(variant), buffers, lengths);
  }
  return row;
}

int run(const Options& options) {
  std::vector<cli::SpecSource> specs;
  for (const std::string& path : options.specs) std::ranges::copy(cli::specs_in(path), std::back_inserter(specs));
  if (const auto no_gpu = why_no_gpu()) throw RunError(fmt::format("this needs a GPU: {}", *no_gpu));
  const Context context;
  int failures = 0;
  for (size_t first = 0; first < specs.size(); first += kBatch) {
    std::vector<std::future<Case>> batch;
    for (size_t k = first; k < std::min(first + kBatch, specs.size()); ++k)
      batch.push_back(std::async(std::launch::async, prepare, specs[k], std::cref(context), options.limit_only));
    for (const std::future<Case>& prepared : batch) prepared.wait();
    const double copy_rate = 2 * cli::kCopyBytes / cli::time_copy(cli::kCopyBytes, false);
    for (size_t k = 0; k < batch.size(); ++k) {
      try {
        Case prepared = batch[k].get();
        nlohmann::ordered_json row = measure(prepared, copy_rate, options.check);
        row["copy_gb_per_s"] = std::round(copy_rate / 1e9);
        row["device"] = context.device_name();
        fmt::print("{}\n", row.dump());
        std::fflush(stdout);
      } catch (const InputError& error) {
        fmt::print(stderr, "{}: {}\n", specs[first + k].origin, error.what());
        ++failures;
      }
    }
  }
  return failures == 0 ? 0 : 2;
}

}  // namespace
}  // namespace ptxdma::limits

int main(int argc, char** argv) {
  CLI::App app("Prints a line of JSON for each spec, with speeds as percentages of a plain copy's");
  ptxdma::limits::Options options;
  app.add_option("specs", options.specs)->required();
  app.add_flag("--limit-only", options.limit_only, "Do not time ptxdma's kernels");
  app.add_flag("--check", options.check, "Check which bytes each limit kernel writes; slow for large specs");
  CLI11_PARSE(app, argc, argv);
  try {
    return ptxdma::limits::run(options);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
