#include <doctest/doctest.h>
#include <malloc.h>

#include <array>
#include <future>

#include "gpu/harness.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace ptxdma::testing {
namespace {

constexpr size_t kIndexBuffer = 1;
constexpr int32_t kBadIndex = 1000;

std::string gather_spec() {
  return spec_text(R"({"dtype": "f32", "shape": ["n", 33], "dst": "b",
                     "src": {"buffer": "a", "index": {"buffer": "i", "dtype": "i32", "extent": "rows"}}})",
                   {.sizes = R"("n": {"typical": 200, "max": 1000}, "rows": 50)"});
}

/// What `gen` would write.
struct Generated {
  cli::Job job = job_of(gather_spec());
  Kernel kernel = compile(job.spec, {});
  std::string ptx = ptx::print(kernel.program, {});

  std::string load_error() const {
    return message_of<std::runtime_error>([&] { const Module module(ptx, kernel.manifest); });
  }
};

TEST_CASE("a module for the oldest target loads from files, and takes raw pointers and sizes in any order") {
  const Generated generated;
  const Scratch folder;
  folder.write("k.ptx", generated.ptx);
  folder.write("k.json", write_manifest(generated.kernel.manifest));
  const Module module = Module::from_files(folder.path() / "k.ptx", folder.path() / "k.json");

  StreamHandle default_stream = nullptr;
  Trial trial(generated.job, default_stream);
  const auto& pointers = trial.device.pointers();
  const auto* table = reinterpret_cast<const float*>(pointers[0].address);  // NOLINT(performance-no-int-to-ptr)
  const unsigned long long indices = pointers[1].address;
  module.launch(default_stream, {table, indices, pointers[2]}, {{"rows", 50}, {"n", size_t{200}}});
  module.synchronize(default_stream);
  CHECK_NOTHROW(trial.require_right(default_stream));
}

TEST_CASE("bad arguments are refused, and nothing runs") {
  const GpuKernel kernel(gather_spec());
  const Stream stream;
  Trial trial(kernel.job, stream);
  const DevicePointer a = trial.device.pointers()[0];
  const DevicePointer i = trial.device.pointers()[1];
  const DevicePointer b = trial.device.pointers()[2];
  const auto refusal = [&](std::initializer_list<DevicePointer> buffers, std::initializer_list<NamedSize> sizes) {
    return refusal_of([&] { kernel.module.launch(stream, buffers, sizes); });
  };
  CHECK_MENTIONS(refusal({a, b}, {{"n", 200}, {"rows", 50}}), "takes 3 pointers but got 2");
  CHECK_MENTIONS(refusal({a, i, b}, {{"n", 200}}), "'rows' has no value");
  CHECK_MENTIONS(refusal({a, i, b}, {{"n", 200}, {"row", 50}}), "no size 'row'");
  CHECK_MENTIONS(refusal({a, i, b}, {{"n", 200}, {"n", 200}}), "given twice");
  CHECK_MENTIONS(refusal({a, i, b}, {{"n", 1001}, {"rows", 50}}), "above the maximum");
  CHECK_MENTIONS(refusal({a, i, b + 2}, {{"n", 200}, {"rows", 50}}), "not aligned");
  CHECK_MENTIONS(refusal({a, nullptr, b}, {{"n", 200}, {"rows", 50}}), "is null");
  CHECK_MENTIONS(refusal({a, b, b}, {{"n", 200}, {"rows", 50}}), "overlap");
  CHECK((trial.download(stream) == trial.before));
}

TEST_CASE("an index error is reported once, and the next launch is right") {
  const GpuKernel kernel(gather_spec(), {{"rows", 60}});
  const Stream stream;
  Trial trial(kernel.job, stream);
  trial.set(stream, kIndexBuffer, 123, kBadIndex);
  trial.launch(kernel.module, stream);
  CHECK_MENTIONS(message_of<IndexError>([&] { kernel.module.synchronize(stream); }),
                 "index 1000 at position 123 of 'i' is out of range for 60 rows");
  CHECK_FALSE(index_error(kernel.module, stream));

  trial.set(stream, kIndexBuffer, 123, int32_t{59});
  trial.launch(kernel.module, stream);
  CHECK_FALSE(index_error(kernel.module, stream));
  CHECK_NOTHROW(trial.require_right(stream));
}

TEST_CASE("a launch is captured in a graph, which reports index errors on any stream") {
  const GpuKernel kernel(gather_spec());
  const Stream capturing;
  const Stream replaying;
  Trial trial(kernel.job, replaying);
  const Graph graph(capturing, [&] { trial.launch(kernel.module, capturing); });
  CHECK((trial.download(capturing) == trial.before));

  for (const int32_t value : {3, kBadIndex, 4}) {
    CAPTURE(value);
    trial.set(replaying, kIndexBuffer, 7, value);
    graph.launch(replaying);
    const auto error = index_error(kernel.module, replaying);
    REQUIRE(error.has_value() == (value == kBadIndex));
    if (error) {
      CHECK(error->position == 7);
    } else {
      CHECK_NOTHROW(trial.require_right(replaying));
    }
  }
}

TEST_CASE("a launch refused during capture leaves the stream usable") {
  const GpuKernel kernel(gather_spec());
  const Stream stream;
  CHECK_THROWS_AS(Graph(stream, [&] { kernel.module.launch(stream, {}); }), InputError);
  CHECK_NOTHROW(stream.synchronize());
}

TEST_CASE("an index error waits for its own stream") {
  const GpuKernel kernel(gather_spec());
  const Stream guilty;
  const Stream innocent;
  Trial bad(kernel.job, guilty);
  const Trial good(kernel.job, innocent);
  bad.set(guilty, kIndexBuffer, 0, kBadIndex);
  bad.launch(kernel.module, guilty);
  guilty.synchronize();
  good.launch(kernel.module, innocent);
  CHECK_FALSE(index_error(kernel.module, innocent));
  CHECK(index_error(kernel.module, guilty));
}

TEST_CASE("8 threads share a module, and each hears only of its own index errors") {
  constexpr int kThreads = 8;
  constexpr int kRounds = 12;
  const GpuKernel kernel(gather_spec());
  // Returns, per round, the position that was reported or -1.
  const auto work = [&](int thread) {
    gpu().make_current();
    const Stream stream;
    cli::Job job = kernel.job;
    job.sizes["n"] = 100 + thread;
    Trial trial(job, stream);
    std::vector<int64_t> reported;
    for (int round = 0; round < kRounds; ++round) {
      trial.set(stream, kIndexBuffer, thread, round % kThreads == thread ? kBadIndex : round);
      trial.launch(kernel.module, stream);
      const auto error = index_error(kernel.module, stream);
      if (!error) trial.require_right(stream);
      reported.push_back(error ? error->position : -1);
    }
    return reported;
  };
  std::array<std::future<std::vector<int64_t>>, kThreads> results;
  for (int thread = 0; thread < kThreads; ++thread) results[thread] = std::async(std::launch::async, work, thread);
  for (int thread = 0; thread < kThreads; ++thread) {
    const std::vector<int64_t> reported = results[thread].get();
    for (int round = 0; round < kRounds; ++round) CHECK(reported[round] == (round % kThreads == thread ? thread : -1));
  }
}

TEST_CASE("with more streams than records, no index error is lost") {
  const GpuKernel kernel(gather_spec(), {{"n", 2}});
  const std::vector<Stream> streams(kStatusRecords + 2);
  Trial trial(kernel.job, streams[0]);
  trial.set(streams[0], kIndexBuffer, 1, kBadIndex);
  for (size_t i = 0; i < streams.size(); ++i) {
    CAPTURE(i);
    trial.launch(kernel.module, streams[i]);
    REQUIRE(index_error(kernel.module, streams[i]));
  }
}

TEST_CASE("1,000 loads and unloads leave memory as it was" * doctest::test_suite("endurance")) {
  constexpr int64_t kSlack = 2 << 20;
  const Generated generated;
  const Stream stream;
  const Trial trial(generated.job, stream);
  const auto cycle = [&](int times) {
    for (int i = 0; i < times; ++i) {
      const Module module(generated.ptx, generated.kernel.manifest);
      trial.launch(module, stream);
      module.synchronize(stream);
    }
  };
  const auto host_in_use = [] { return static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  const auto device_free = [] { return static_cast<int64_t>(gpu().free_bytes()); };
  cycle(20);  // The driver's own pools fill first.
  const int64_t host_before = host_in_use();
  const int64_t free_before = device_free();
  cycle(1000);
  CHECK(host_in_use() - host_before <= kSlack);
  CHECK(free_before - device_free() <= kSlack);
}

// These make the driver return errors, which a sanitizer counts as findings.
TEST_SUITE("driver_errors") {
  TEST_CASE("a JIT error carries the compiler's log") {
    Generated generated;
    generated.ptx += "\nthis is not PTX;\n";
    CHECK_MENTIONS(generated.load_error(), "the driver refused k");
    CHECK_MENTIONS(generated.load_error(), "ptx input, line");
  }

  TEST_CASE("a manifest that belongs to another module is refused") {
    Generated generated;
    generated.kernel.manifest.entry = "another";
    CHECK_MENTIONS(generated.load_error(), "the PTX lacks 'another'");
  }

  TEST_CASE("an allocation that cannot succeed names its size") {
    CHECK_MENTIONS(message_of<RunError>([] { const DeviceBuffer buffer(size_t{1} << 50); }), "1125899906842624 bytes");
  }
}

TEST_CASE("a module that the GPU cannot run says what to regenerate") {
  Generated generated;
  const std::string remedy = "--arch sm_" + std::to_string(gpu().arch());
  SUBCASE("a newer target") { generated.kernel.manifest.arch = gpu().arch() + 10; }
  SUBCASE("too much shared memory") { generated.kernel.manifest.shared_bytes = 1 << 20; }
  CHECK_MENTIONS(generated.load_error(), remedy);
}

TEST_CASE("loading needs a current context") {
  const Generated generated;
  CHECK_MENTIONS(std::async(std::launch::async, [&] { return generated.load_error(); }).get(), "no CUDA context");
}

}  // namespace
}  // namespace ptxdma::testing
