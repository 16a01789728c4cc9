#include "cli/execute.hpp"
#include "command/shell.hpp"

namespace ptxdma::testing {
namespace {

TEST_CASE("help and version") {
  const Shell sh;
  const Outcome help = sh("ptxdma --help");
  CHECK(help.exit_code == 0);
  for (const char* command : {"gen", "run", "check", "explain", "bench", "tune", "devices"})
    CHECK_MENTIONS(help.out, command);
  CHECK_MENTIONS(sh("ptxdma run --help").out, "BUFFER=FILE");
  CHECK(sh("ptxdma --version").out == "ptxdma " PTXDMA_VERSION "\n");
}

TEST_CASE("a bad command line exits 2") {
  const Shell sh;
  sh.refuses("ptxdma", 2, "explain");
  sh.refuses("ptxdma launch", 2, "launch");
  sh.refuses("ptxdma gen flip.json", 2, "--output");
  sh.refuses("ptxdma gen flip.json -o out --arch sm_70", 2, "sm_70");
  sh.refuses("ptxdma run flip.json --device tpu", 2, "tpu");
  sh.refuses("ptxdma run flip.json --set n", 2, "NAME=VALUE");
  sh.refuses("ptxdma run flip.json --set n=2.5", 2, "not a 64-bit integer");
  sh.refuses("ptxdma run flip.json --set n=99999999999999999999", 2, "not a 64-bit integer");
  sh.refuses("ptxdma run flip.json --set n=1 --set n=2", 2, "given twice");
  sh.refuses("ptxdma run flip.json --set m=1", 2, "flip.json: there is no size 'm'");
  sh.refuses("ptxdma check flip.json --set n=-1", 2, "below the minimum");
}

TEST_CASE("a bad spec exits 2 from every command") {
  const Shell sh;
  sh.write("bad.json", R"({"name": "bad", "transfers": [{"dtype": "u7", "shape": [1], "src": "a", "dst": "b"}]})");
  for (const std::string command : {"gen -o out", "run", "check", "explain", "bench"}) {
    sh.refuses("ptxdma " + command + " bad.json", 2, "transfers[0].dtype");
    sh.refuses("ptxdma " + command + " missing.json", 2, "missing.json");
  }
}

TEST_CASE("gen writes a module and its manifest, for sm_75 unless told otherwise") {
  const Shell sh;
  REQUIRE(sh("ptxdma gen flip.json -o a/b && ptxdma gen flip.json -o c --arch sm_90").exit_code == 0);
  CHECK(sh("ls -A a/b").out == "flip.manifest.json\nflip.ptx\n");
  CHECK_MENTIONS(sh.read("a/b/flip.ptx"), ".target sm_75");
  CHECK_MENTIONS(sh.read("c/flip.ptx"), ".target sm_90");
  CHECK(read_manifest(sh.read("c/flip.manifest.json")).arch == 90);
}

TEST_CASE("gen writes both files or neither") {
  const Shell sh;
  sh.refuses("ptxdma gen flip.json -o six", 2, "cannot make it a directory");
  sh.write("flip.ptx", "old");
  std::filesystem::create_directory(sh.path() / "flip.manifest.json");
  sh.refuses("ptxdma gen flip.json -o .", 2, "it is a directory");
}

TEST_CASE("explain prints the plan") {
  const Outcome outcome = Shell()("ptxdma explain flip.json");
  CHECK(outcome.exit_code == 0);
  CHECK_MENTIONS(outcome.out, "flip");
}

TEST_CASE("run says where it ran") {
  const Shell sh;
  const Outcome fallback = sh("ptxdma run --set n=1000 flip.json");
  CHECK(fallback.exit_code == 0);
  CHECK_MENTIONS(fallback.out, "ran on the emulator (");
  CHECK_MENTIONS(fallback.out, "matches the reference");
  CHECK_MENTIONS(sh.with_gpu("ptxdma run flip.json").out, "ran on the GPU (Fake GPU, sm_90)");
  CHECK_MENTIONS(sh.with_gpu("ptxdma run flip.json --device cpu").out, "ran on the emulator\n");
  sh.refuses("ptxdma run flip.json --device gpu", 1, "use --device cpu");
}

TEST_CASE("run copes with GPUs and drivers of other ages") {
  const Shell sh;
  CHECK_MENTIONS(sh.with_gpu("export FAKE_DRIVER_ARCH=95; ptxdma run flip.json").out, "sm_90)");
  CHECK_MENTIONS(sh.with_gpu("export FAKE_DRIVER_ARCH=70; ptxdma run flip.json").out, "emulator (the GPU is sm_70");
  CHECK_MENTIONS(sh.with_gpu("export FAKE_DRIVER_LACKS=cuGraphLaunch; ptxdma run flip.json --device gpu").err,
                 "the NVIDIA driver lacks cuGraphLaunch; update it");
}

TEST_CASE("run exits 1 on a wrong result") {
  const Shell sh;
  const Outcome outcome = sh.with_gpu("sed s/flip/idles/ flip.json >idles.json; ptxdma run idles.json");
  CHECK(outcome.exit_code == 1);
  CHECK_MENTIONS(outcome.err, "differs from the reference");
}

TEST_CASE("an index out of range exits 1 with its position and value") {
  const Shell sh;
  sh.write("rows", "aabbccdd");
  sh.write("out", "old");
  sh.write_indices("ids", {3, 4, 0});
  const std::string arguments = " pick.json --in src=rows --in ids=ids";
  sh.refuses("ptxdma run --out dst=out" + arguments, 1, "index 4 at position 1");
  sh.refuses("ptxdma check" + arguments, 1, "index 4 at position 1");
  const Outcome on_gpu = sh.with_gpu("ptxdma run --device gpu --out dst=out" + arguments);
  CHECK(on_gpu.exit_code == 1);
  CHECK_MENTIONS(on_gpu.err, "index 4 at position 1");
  CHECK(sh.read("out") == "old");
}

TEST_CASE("a repeated scatter index succeeds, with a warning") {
  const Shell sh;
  for (const std::string command : {"run", "check"}) {
    const std::string line = "ptxdma " + command + " put.json --in src=six --in ids=ids";
    sh.write_indices("ids", {2, 0, 2});
    const Outcome repeated = sh(line);
    CHECK(repeated.exit_code == 0);
    CHECK_MENTIONS(repeated.err, "warning: put.json: row 2 of transfers[0].dst");
    sh.write_indices("ids", {2, 0, 1});
    CHECK(sh(line).err == "");
  }
}

TEST_CASE("check tries aligned and misaligned pointers") {
  const Outcome outcome = Shell()("ptxdma check pick.json");
  CHECK(outcome.exit_code == 0);
  CHECK_MENTIONS(outcome.out, "right with aligned pointers");
  CHECK_MENTIONS(outcome.out, "right with pointers at 1, 12, 5 modulo 256");
  CHECK(cli::worst_misalignments({.buffers = {{"a", 128}, {"b", 16}, {"c", 512}}}) == std::vector{128, 48, 0});
}

}  // namespace
}  // namespace ptxdma::testing
