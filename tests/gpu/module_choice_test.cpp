#include <array>
#include <future>
#include <latch>

#include "gpu/harness.hpp"
#include "ptxdma/generator.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace ptxdma::testing {
namespace {

std::string transpose_spec() {
  return spec_text(R"({"dtype": "f32", "shape": [40, 33], "src": "a", "dst": "b", "permute": [1, 0]})");
}

/// Modules for several targets, in files.
class Candidates {
 public:
  Candidates() { job_of(transpose_spec()); }

  /// `change` may alter the PTX and the manifest.
  void add(int arch, const std::function<void(std::string&, Manifest&)>& change = [](auto&, auto&) {}) {
    const GeneratedKernel kernel(transpose_spec(), arch);
    std::string ptx = kernel.ptx();
    Manifest manifest = kernel.manifest();
    change(ptx, manifest);
    const std::string stem = "k." + std::to_string(files_.size());
    folder_.write(stem + ".ptx", ptx);
    folder_.write(stem + ".manifest.json", write_manifest(manifest));
    files_.push_back(folder_.path() / (stem + ".ptx"));
  }

  int chosen_arch() const { return Module::best_of_files(files_).manifest().arch; }
  std::string error() const {
    return message_of<std::runtime_error>([&] { chosen_arch(); });
  }

 private:
  Scratch folder_;
  std::vector<std::filesystem::path> files_;
};

void for_a_newer_gpu(std::string& /*ptx*/, Manifest& manifest) { manifest.arch = gpu().arch() + 10; }
void for_a_newer_driver(std::string& ptx, Manifest& /*manifest*/) {
  const std::string directive = "\n.version ";
  ptx.replace(ptx.find(directive) + directive.size(), 3, "9.9");
}

TEST_CASE("the newest module that the GPU runs is chosen") {
  const int own = cli::target_for(gpu()).arch;
  Candidates candidates;
  CHECK_MENTIONS(candidates.error(), "give at least one");
  candidates.add(75, for_a_newer_gpu);
  CHECK_MENTIONS(candidates.error(), "regenerate it with");
  candidates.add(75);
  CHECK(candidates.chosen_arch() == 75);
  candidates.add(own);
  candidates.add(75);
  CHECK(candidates.chosen_arch() == own);
  candidates.add(75, [](std::string&, Manifest& manifest) { manifest.entry = "another"; });
  CHECK_MENTIONS(candidates.error(), "different kernels");
}

TEST_CASE("an older module stands in for one too new for the driver, but not for a broken one" *
          doctest::test_suite("driver_errors")) {
  const int own = cli::target_for(gpu()).arch;
  Candidates candidates;
  candidates.add(own, for_a_newer_driver);
  CHECK_MENTIONS(candidates.error(), "too old to read; update the driver, or regenerate");
  if (own == 75) return;
  candidates.add(75);
  CHECK(candidates.chosen_arch() == 75);
  candidates.add(own, [](std::string& ptx, Manifest&) { ptx += "\nthis is not PTX;\n"; });
  CHECK_MENTIONS(candidates.error(), "the driver refused");
}

TEST_CASE("threads that ask a cache for one spec at once get one module") {
  constexpr int kThreads = 8;
  const cli::Job job = job_of(transpose_spec());
  ModuleCache cache;
  std::latch start(kThreads);
  const auto work = [&] {
    start.arrive_and_wait();
    gpu().make_current();
    std::shared_ptr<const Module> module = cache.get(transpose_spec());
    const Stream stream;
    Trial trial(job, stream);
    trial.launch(*module, stream);
    trial.require_right(stream);
    return module;
  };
  std::array<std::future<std::shared_ptr<const Module>>, kThreads> results;
  for (auto& result : results) result = std::async(std::launch::async, work);
  const std::shared_ptr<const Module> module = cache.get(transpose_spec());
  for (auto& result : results) CHECK(result.get().get() == module.get());
  CHECK(cache.size() == 1);
  CHECK(module->manifest().arch == cli::target_for(gpu()).arch);

  cache.clear();
  CHECK(module.use_count() == 1);
  CHECK(cache.get(transpose_spec()).get() != module.get());
}

TEST_CASE("a cache keeps nothing of a failure") {
  job_of(transpose_spec());
  ModuleCache cache;
  CHECK_MENTIONS(refusal_of([&] { cache.get("{}"); }), "\"name\" is missing");
  const auto without_context = [&] { return message_of<RunError>([&] { cache.get(transpose_spec()); }); };
  CHECK_MENTIONS(std::async(std::launch::async, without_context).get(), "no CUDA context");
  CHECK(cache.size() == 0);
  CHECK(cache.get(transpose_spec())->manifest().entry == "k");
}

}  // namespace
}  // namespace ptxdma::testing
