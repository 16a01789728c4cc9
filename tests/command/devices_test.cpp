#include "command/shell.hpp"

namespace ptxdma::testing {
namespace {

TEST_CASE("devices needs a GPU") { Shell().refuses("ptxdma devices", 1, "NVIDIA driver"); }

TEST_CASE("devices reports the fake driver's properties and rates") {
  const Outcome outcome = Shell().with_gpu("ptxdma devices");
  CHECK(outcome.exit_code == 0);
  CHECK(outcome.out ==
        "GPU 0: Fake GPU\n"
        "  target                    sm_90\n"
        "  multiprocessors           7\n"
        "  copy engines              2\n"
        "  shared memory per block   227 KiB\n"
        "  L2 cache                  4096 KiB\n"
        "  memory                    8192 MiB, 250 bits at 2000 MHz\n"
        "  peak bandwidth            125.0 GB/s\n"
        "  copy on the device        100.0 GB/s, read plus written\n"
        "  pageable host memory      8.0 GB/s up, 4.0 GB/s down\n"
        "  pinned host memory        20.0 GB/s up, 10.0 GB/s down\n");
  CHECK(Shell().with_gpu("ptxdma devices --no-copies").out.ends_with("125.0 GB/s\n"));
}

}  // namespace
}  // namespace ptxdma::testing
