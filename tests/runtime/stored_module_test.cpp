#include "ptxdma/arguments.hpp"
#include "support/messages.hpp"
#include "support/toolkit.hpp"

namespace ptxdma::testing {
namespace {

TEST_CASE("a stored manifest of format 1 means what it did") {
  const Manifest manifest = read_manifest(read_file(kProjectRoot / "tests/format_1/stored.manifest.json"));
  const Signature& signature = manifest.signature;
  const SizeValues sizes{{"n", 5001}, {"rows", 7}};
  CHECK(manifest.entry == "stored");
  CHECK(manifest.block_threads == 256);
  CHECK(manifest.shared_bytes == 4096);
  CHECK(grid_blocks(manifest, sizes) == 6);
  CHECK(bytes_needed(signature, "table", sizes) == 28);
  CHECK(bytes_needed(signature, "picked", sizes) == 20000);
  CHECK_NOTHROW(check_sizes(signature, sizes));
  CHECK_MENTIONS(refusal_of([&] { check_sizes(signature, {{"n", 0}, {"rows", 7}}); }), "n - 1 is negative");
  CHECK_MENTIONS(refusal_of([&] { check_pointers(signature, sizes, std::vector<uint64_t>{16, 4096, 4096}); }),
                 "overlap");
  CHECK_MENTIONS(describe({.position = 2, .value = -9}, signature, sizes), "index -9 at position 2 of 'ids'");
}

TEST_CASE("a stored module of format 1 still assembles" * doctest::skip(!toolkit::has_ptxas())) {
  const toolkit::Assembly assembly = toolkit::assemble(read_file(kProjectRoot / "tests/format_1/stored.ptx"), 90);
  CHECK_MESSAGE(assembly.accepted, assembly.log);
}

}  // namespace
}  // namespace ptxdma::testing
