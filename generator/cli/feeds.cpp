#include "cli/feeds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/execute.hpp"
#include "feed/header.hpp"
#include "feed/stand_in.hpp"

namespace ptxdma::cli {

void explain_feeds(const FeedSpec& spec, const Options& options, ptx::Target target) {
  if (!options.svg.empty()) throw InputError("--svg draws the tiles of moves only; drop it for a spec with feeds");
  const feed::Plan plan = naming(options.spec, [&] { return feed::make_plan(spec, target); });
  fmt::print("{}\n", fmt::join(feed::describe(spec, plan), "\n"));
}

void check_feeds(const FeedSpec& spec, const Options& options, ptx::Target target) {
  const Job job = make_job(options.spec, feed::as_moves(spec), parse_sizes(options.sizes));
  const feed::Plan plan = naming(options.spec, [&] { return feed::make_plan(spec, target); });
  const std::vector<BufferFile> inputs = parse_buffer_files(job, "--in", options.inputs);
  Buffers before = initial_contents(job, inputs, {});
  before.resize(spec.signature.buffers.size());
  for (const feed::FeedPlan& part : plan.feeds) {
    for (const std::vector<int>& misalignments : {std::vector<int>(), worst_misalignments(spec.signature)}) {
      if (const auto error = feed::check_feed(spec, part, job.sizes, before, misalignments).index_error) {
        throw IndexError(describe(*error, spec.signature, job.sizes), *error);
      }
    }
    fmt::print("{}: feed {} is right with aligned and misaligned pointers: no race, deadlock or stray access\n",
               spec.name, part.feed->name);
  }
}

}  // namespace ptxdma::cli
