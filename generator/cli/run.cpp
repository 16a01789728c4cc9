#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>

#include "cli/commands.hpp"
#include "cli/execute.hpp"
#include "cli/feeds.hpp"
#include "cli/files.hpp"
#include "spec/reader.hpp"

namespace ptxdma::cli {
namespace {

/// Warns of colliding rows, then calls `execute`, which must throw if an index is out of range.
void with_audit(const Job& job, Buffers& buffers, const auto& execute) {
  const IndexAudit audit = audit_indices(job.spec, job.sizes, spans_of(buffers));
  for (const std::string& collision : audit.collisions) complain(fmt::format("warning: {}: {}", job.origin, collision));
  try {
    execute();
  } catch (const RunError& error) {
    throw RunError(fmt::format("{}: {}", job.origin, error.what()));
  }
  if (!audit.errors.empty()) {
    throw InternalError("the kernel kept silent: " + describe(audit.errors.front(), job.spec.signature, job.sizes));
  }
}

/// Returns where it ran.
std::string run_on_device(const Job& job, const std::string& device, Buffers& buffers) {
  const std::optional<std::string> no_gpu = device == "cpu" ? std::nullopt : why_no_gpu();
  if (no_gpu && device == "gpu") throw RunError(fmt::format("{}; use --device cpu for the emulator", *no_gpu));
  if (no_gpu || device == "cpu") {
    run_on_emulator(compile_job(job, {}), job.sizes, spans_of(buffers), {.inspect = false});
    return no_gpu ? fmt::format("the emulator ({})", *no_gpu) : "the emulator";
  }
  const Context context;
  const ptx::Target target = target_for(context);
  run_on_gpu(load_job(job, target), job.sizes, spans_of(buffers));
  return fmt::format("the GPU ({}, sm_{})", context.device_name(), target.arch);
}

}  // namespace

void run(const Options& options) {
  const Job job = make_job(options.spec, read_spec_file(options.spec), parse_sizes(options.sizes));
  const std::vector<BufferFile> inputs = parse_buffer_files(job, "--in", options.inputs);
  const std::vector<BufferFile> outputs = parse_buffer_files(job, "--out", options.outputs);
  std::vector<std::filesystem::path> paths;
  for (const BufferFile& output : outputs) paths.emplace_back(output.path);
  const OutputFiles files(paths);

  Buffers buffers = initial_contents(job, inputs, outputs);
  const bool compare = inputs.empty() && outputs.empty();
  Buffers before = compare ? buffers : Buffers();
  std::string place;
  with_audit(job, buffers, [&] {
    place = run_on_device(job, options.device, buffers);
    if (compare) require_right(job, before, buffers);
  });

  // Said before the files change, so that a failure to say it leaves them alone.
  std::FILE* const report = files.include_standard_output() ? stderr : stdout;
  fmt::print(report, "{}: ran on {}\n", job.spec.name, place);
  if (compare) fmt::print(report, "{}: the result on random data matches the reference\n", job.spec.name);
  if (std::fflush(report) != 0) throw RunError("cannot write to standard output");

  std::vector<std::span<const std::byte>> contents;
  for (const BufferFile& output : outputs) contents.emplace_back(buffers[output.buffer]);
  files.write(contents);
}

void check(const Options& options) {
  const ptx::Target target = ptx::Target::parse(options.arch);
  AnySpec spec = read_any_spec_file(options.spec);
  if (const auto* feeds = std::get_if<FeedSpec>(&spec)) return check_feeds(*feeds, options, target);
  const Job job = make_job(options.spec, std::get<Spec>(std::move(spec)), parse_sizes(options.sizes));
  const std::vector<BufferFile> inputs = parse_buffer_files(job, "--in", options.inputs);
  const Kernel kernel = compile_job(job, target);
  Buffers before = initial_contents(job, inputs, {});

  const auto inspect = [&](const std::string& pointers, const std::vector<int>& misalignments) {
    Buffers after = before;
    try {
      const Emulation emulation = run_on_emulator(kernel, job.sizes, spans_of(after), {.misalignments = misalignments});
      require_right(job, before, after, &emulation.written);
    } catch (const IndexError&) {
      throw;
    } catch (const RunError& error) {
      throw RunError(fmt::format("with {}, {}", pointers, error.what()));
    }
    fmt::print("{}: right with {}: no race, deadlock, stray or misaligned access\n", job.spec.name, pointers);
  };
  with_audit(job, before, [&] {
    inspect("aligned pointers", {});
    const std::vector<int> misalignments = worst_misalignments(job.spec.signature);
    inspect(fmt::format("pointers at {} modulo 256", fmt::join(misalignments, ", ")), misalignments);
  });
}

}  // namespace ptxdma::cli
