#include <doctest/doctest.h>

#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "emulator/emulator.hpp"
#include "kernel.hpp"
#include "ptxdma/arguments.hpp"
#include "spec/reader.hpp"
#include "support/scratch.hpp"

namespace ptxdma::testing {
namespace {

using nlohmann::json;

json counts_per_512_bytes(const Spec& spec) {
  const Kernel kernel = compile(spec, {90});
  const Counts counts = sample_counts(kernel.program, kernel.manifest, spec, typical_sizes(spec.signature), 128);
  const auto scaled = [&](int64_t count) {
    return std::round(5120.0 * static_cast<double>(count) / static_cast<double>(counts.bytes_stored)) / 10;
  };
  return {{"instructions", scaled(counts.instructions)},
          {"wavefronts", scaled(counts.shared_wavefronts)},
          {"load_sectors", scaled(counts.load_sectors)},
          {"store_sectors", scaled(counts.store_sectors)}};
}

TEST_CASE("the shipped specs cost no more than is on record") {
  json now;
  for (const auto& file : spec_files()) now[file.stem()] = counts_per_512_bytes(read_spec_file(file));
  const std::filesystem::path record = kProjectRoot / "tests/shipped_counts.json";
  if (std::getenv("PTXDMA_RECORD_COUNTS") != nullptr) write_file(record, now.dump(2) + '\n');

  const json recorded = json::parse(read_file(record));
  for (const auto& spec : now.items()) {
    for (const auto& count : spec.value().items()) {
      INFO(spec.key() << ", " << count.key() << ": if a GPU shows the change to be good, set PTXDMA_RECORD_COUNTS");
      CHECK(count.value().get<double>() <= 1.02 * recorded.at(spec.key()).at(count.key()).get<double>());
    }
  }
}

}  // namespace
}  // namespace ptxdma::testing
