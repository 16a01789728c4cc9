#include "gpu/harness.hpp"

#include <doctest/doctest.h>

#include <cstdlib>

#include "spec/reader.hpp"
#include "support/scratch.hpp"

namespace ptxdma::testing {

const Context& gpu() {
  static const Context context;
  return context;
}

cli::Job job_of(std::string_view spec, const SizeValues& sizes) {
  cli::Job job = cli::make_job("spec", read_spec(spec), sizes);
  if (const char* folder = std::getenv("FAKE_DRIVER_SPECS")) {
    write_file(std::filesystem::path(folder) / (job.spec.name + ".json"), spec);
  }
  return job;
}

GpuKernel::GpuKernel(std::string_view spec, const SizeValues& sizes)
    : job(job_of(spec, sizes)), module(cli::load_job(job, cli::target_for(gpu()))) {}

void GpuKernel::check(Buffers before) const {
  for (const bool misaligned : {false, true}) {
    CAPTURE(misaligned);
    Buffers after = before;
    cli::run_on_gpu(module, job.sizes, spans_of(after),
                    misaligned ? cli::worst_misalignments(job.spec.signature) : std::vector<int>());
    CHECK_NOTHROW(cli::require_right(job, before, after));
  }
}

void check_on_gpu(std::string_view spec, const SizeValues& sizes) {
  INFO(std::string(spec));
  const GpuKernel kernel(spec, sizes);
  kernel.check(cli::random_contents(kernel.job));
}

Trial::Trial(cli::Job trial_job, StreamHandle stream)
    : job(std::move(trial_job)),
      before(cli::random_contents(job)),
      device(job.spec.signature, stream, spans_of(before)) {}

Buffers Trial::download(StreamHandle stream) const {
  Buffers after = before;
  device.download(stream, spans_of(after));
  return after;
}

void Trial::require_right(StreamHandle stream) {
  Buffers after = download(stream);
  cli::require_right(job, before, after);
}

std::optional<IndexStatus> index_error(const Module& module, StreamHandle stream) {
  try {
    module.synchronize(stream);
    return std::nullopt;
  } catch (const IndexError& error) {
    return error.status();
  }
}

const std::vector<std::string>& schedules() {
  static const std::vector<std::string> all{
      R"("specialized": true)",
      R"("specialized": false)",
      R"("specialized": true, "tiles_per_block": 3, "stages": 1)",
      R"("specialized": true, "tiles_per_block": 5, "stages": 2)",
      R"("specialized": false, "tiles_per_block": 4, "stages": 2)",
  };
  return all;
}

}  // namespace ptxdma::testing
