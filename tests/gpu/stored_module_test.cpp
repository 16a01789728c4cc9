#include "gpu/harness.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace ptxdma::testing {
namespace {

// The fake driver runs only what today's generator prints.
TEST_CASE("a stored module of format 1 loads, runs and reports a bad index" * doctest::test_suite("real_driver")) {
  const Module module = Module::best_of_files({kProjectRoot / "tests/format_1/stored.ptx"});
  const Stream stream;
  Trial trial(job_of(read_file(kProjectRoot / "tests/format_1/stored.json"), {{"n", 5001}}), stream);
  trial.launch(module, stream);
  CHECK_FALSE(index_error(module, stream));
  CHECK_NOTHROW(trial.require_right(stream));

  trial.set(stream, 1, 4321, int32_t{-9});
  trial.launch(module, stream);
  CHECK_MENTIONS(message_of<IndexError>([&] { module.synchronize(stream); }), "index -9 at position 4321");
}

}  // namespace
}  // namespace ptxdma::testing
