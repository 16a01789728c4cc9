#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "cli/schedule_search.hpp"
#include "command/shell.hpp"
#include "kernel.hpp"
#include "spec/reader.hpp"

namespace ptxdma::testing {
namespace {

/// Tells the fake driver of every schedule that a search tries when none gains, as none does there.
struct Rehearsal final : cli::Track {
  explicit Rehearsal(const Shell& shell) : sh(shell) { std::filesystem::create_directory(sh.path() / "flip.others"); }

  bool is_open() const override { return true; }
  std::vector<std::optional<double>> enter(const std::vector<cli::ScheduleJson>& schedules) override {
    auto spec = cli::ScheduleJson::parse(sh.read("flip.json"));
    for (const cli::ScheduleJson& schedule : schedules) {
      spec["schedule"] = schedule;
      const auto keep = [&] { return kernels.insert(ptx::print(compile(read_spec(spec.dump()), {90}).program, {90})); };
      if (refusal_of(keep) == kNothingThrown) sh.write(fmt::format("flip.others/{}.json", written++), spec.dump());
    }
    return std::vector<std::optional<double>>(schedules.size());
  }
  double time_again(const cli::ScheduleJson& /*schedule*/) override { return 1; }
  void announce_best(const cli::ScheduleJson& /*schedule*/, double /*seconds*/) override {}

  const Shell& sh;
  std::set<std::string> kernels;
  int written = 0;
};

TEST_CASE("given time, tune runs and checks each distinct kernel once") {
  const Shell sh;
  Rehearsal rehearsal(sh);
  rehearsal.enter({cli::ScheduleJson::object()});
  cli::search_schedules(cli::ScheduleJson::object(), rehearsal);
  REQUIRE(rehearsal.kernels.size() > 30);
  const Outcome outcome = sh.with_gpu("ptxdma tune flip.json --set n=300 --seconds 1000");
  CHECK(outcome.exit_code == 0);
  CHECK_MENTIONS(outcome.err, fmt::format("The best of {} kernels", rehearsal.kernels.size()), "cp.async");
}

TEST_CASE("tune needs a GPU, and a time that makes sense") {
  const Shell sh;
  sh.refuses("ptxdma tune flip.json -o flip.json", 1, "tune needs a GPU");
  sh.refuses("ptxdma tune flip.json --seconds -1", 2, "--seconds");
}

TEST_CASE("tune shows its progress, and writes the spec back with a schedule") {
  const Shell sh;
  const Outcome outcome = sh.with_gpu("ptxdma tune flip.json --seconds 0");
  CHECK(outcome.exit_code == 0);
  CHECK_MENTIONS(outcome.err, "*    1000.00 us");
  nlohmann::json expected = nlohmann::json::parse(sh("cat flip.json").out);
  expected["schedule"] = nlohmann::json::object();
  CHECK(nlohmann::json::parse(outcome.out) == expected);
}

TEST_CASE("tune writes nothing once a candidate is wrong") {
  const Shell sh;
  const Outcome outcome =
      sh.with_gpu("sed s/flip/idles/ flip.json > idles.json && ptxdma tune idles.json --seconds 0 -o out.json");
  CHECK(outcome.exit_code == 1);
  CHECK_MENTIONS(outcome.err, "with the schedule {}");
  CHECK(sh("test -e out.json").exit_code == 1);
}

}  // namespace
}  // namespace ptxdma::testing
