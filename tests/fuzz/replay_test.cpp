#include <doctest/doctest.h>

#include "fuzz/targets.hpp"
#include "support/scratch.hpp"

namespace ptxdma::testing {
namespace {

/// Each file's name starts with the verdict that it must get.
void replay(const std::string& reader, bool (*target)(std::string_view)) {
  int replayed = 0;
  for (const auto& entry : std::filesystem::directory_iterator(kProjectRoot / "tests/fuzz/inputs" / reader)) {
    const std::string name = entry.path().filename();
    CAPTURE(name);
    CHECK(target(read_file(entry.path())) == name.starts_with("accepted"));
    ++replayed;
  }
  CHECK(replayed > 0);
}

TEST_CASE("the fuzzers' kept inputs are accepted or refused cleanly") {
  replay("expression", fuzz::expression);
  replay("manifest", fuzz::manifest);
  replay("spec", fuzz::spec);
}

}  // namespace
}  // namespace ptxdma::testing
