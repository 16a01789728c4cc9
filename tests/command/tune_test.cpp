// The fake driver runs a spec's own schedule only, so these stop before the first change to it.

#include <nlohmann/json.hpp>

#include "command/shell.hpp"

namespace ptxdma::testing {
namespace {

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
