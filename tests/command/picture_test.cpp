#include <set>

#include "cli/tile_bytes.hpp"
#include "command/shell.hpp"
#include "kernel.hpp"
#include "spec/reader.hpp"

namespace ptxdma::testing {
namespace {

void check_tile(const plan::BoxPlan& box, const plan::Team& team) {
  const std::vector<cli::TileByte> bytes = cli::tile_bytes(box, team);
  const auto within = [](int64_t value, int64_t end) { return value >= 0 && value < end; };
  CHECK(std::ranges::all_of(bytes, [&](const cli::TileByte& byte) {
    return within(byte.into_row, box.tile.row_bytes) && within(byte.shared_offset, box.shared.bytes) &&
           within(byte.into_run, box.tile.lead_bytes + box.tile.run_bytes) &&
           within(byte.loading_warp, team.dma_warps) && byte.storing_warp < team.consumer_warps;
  }));
  std::set<std::pair<int64_t, int64_t>> destinations;
  for (const cli::TileByte& byte : bytes) destinations.emplace(byte.run, byte.into_run);
  CHECK(destinations.size() == bytes.size());
  const auto traced = std::ranges::count(bytes, true, &cli::TileByte::in_first_store);
  CHECK(traced > 0);
  CHECK(traced <= kWarp * box.store.word);
}

TEST_CASE("each byte of a drawn tile has its own place in the destination, and warps of the team") {
  for (const std::string name : {"transpose", "bgra_to_rgb", "paged_gather", "reflect_pad", "periodic_ghosts"}) {
    CAPTURE(name);
    const Spec spec = read_spec_file(kProjectRoot / "specs" / (name + ".json"));
    const plan::Plan plan = plan_for(spec, {});
    for (const plan::BoxPlan& box : plan.variants.front().boxes) check_tile(box, plan.team);
  }
}

TEST_CASE("a copy's bytes are dealt to warps in order, except that a bulk copy has one loader") {
  for (const std::string engine : {"ldg", "bulk"}) {
    const Spec spec =
        read_spec(R"({"name": "k", "schedule": {"specialized": true, "dma_warps": 2, "engine": ")" + engine + R"("},
        "transfers": [{"dtype": "u8", "shape": [1048576], "src": "a", "dst": "b"}]})");
    const plan::Plan plan = plan_for(spec, {90});
    const plan::BoxPlan& box = plan.variants.front().boxes.front();
    const std::vector<cli::TileByte> bytes = cli::tile_bytes(box, plan.team);
    CHECK(bytes.at(kWarp * kVector - 1).loading_warp == 0);
    CHECK(bytes.at(kWarp * kVector).loading_warp == (engine == "ldg" ? 1 : 0));
    CHECK(bytes.at(kWarp * box.store.word - 1).in_first_store);
    CHECK(bytes.at(kWarp * box.store.word).storing_warp == 1);
  }
}

TEST_CASE("explain draws the tile, and still prints the plan") {
  const Shell sh;
  CHECK(sh("ptxdma explain flip.json --svg flip.svg").out == sh("ptxdma explain flip.json").out);
  CHECK_MENTIONS(sh.read("flip.svg"), "Source: src", "Shared memory", "Destination: dst", "<path fill=\"#000000\"");
  sh.refuses("ptxdma explain flip.json --svg nowhere/flip.svg", 2, "nowhere/flip.svg");
}

}  // namespace
}  // namespace ptxdma::testing
