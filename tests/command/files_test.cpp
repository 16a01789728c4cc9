#include "command/shell.hpp"

namespace ptxdma::testing {
namespace {

constexpr const char* kFlipSix = "ptxdma run flip.json --in src=six ";

std::string flip_six(const char* more) { return std::string(kFlipSix) + more; }

TEST_CASE("an output starts as its input and keeps that length, or as zeros up to its span") {
  const Shell sh;
  sh.write("canvas", "........");
  REQUIRE(sh(flip_six("--in dst=canvas --out dst=out")).exit_code == 0);
  CHECK(sh.read("out") == "adbecf..");
  CHECK(sh.read("canvas") == "........");

  sh.write_indices("ids", {2, 0, 1});
  REQUIRE(sh.with_gpu("ptxdma run put.json --device gpu --in src=six --in ids=ids --out dst=out").exit_code == 0);
  CHECK(sh.read("out") == std::string("bca\0", 4));

  REQUIRE(sh(flip_six("--set n=0 --out dst=out")).exit_code == 0);
  CHECK(sh.read("out") == "");
}

TEST_CASE("an output may replace an input, through a link, and keeps its permissions") {
  const Shell sh;
  REQUIRE(sh("chmod 640 six && ln -s six link && " + flip_six("--out dst=link")).exit_code == 0);
  CHECK(sh.read("six") == "adbecf");
  CHECK(sh("stat -c %a six; readlink link").out == "640\nsix\n");
  CHECK(sh.names() == std::vector<std::string>{"flip.json", "link", "pick.json", "put.json", "six"});

  REQUIRE(sh("ln -s later dangling && " + flip_six("--set n=1 --out dst=dangling")).exit_code == 0);
  CHECK(sh.read("later") == "adb");
}

TEST_CASE("devices and pipes serve as files") {
  const Shell sh;
  CHECK(sh(flip_six("--out dst=/dev/null --out src=/dev/null && test -c /dev/null")).exit_code == 0);
  const Outcome piped = sh("cat six | ptxdma run flip.json --in src=/dev/stdin --out dst=/dev/stdout | cat");
  CHECK(piped.out == "adbecf");
  CHECK_MENTIONS(piped.err, "ran on");
  CHECK(sh(flip_six("--in dst=/dev/zero --out dst=/dev/stdout")).out == "adbecf");
}

TEST_CASE("bad files exit 2") {
  const Shell sh;
  sh.write("out", "old");
  sh.refuses(flip_six("--set n=3 --out dst=out"), 2, "six: has 6 bytes, but the views of buffer 'src' span 9");
  sh.refuses(flip_six("--in dst=out --out dst=out"), 2, "out: has 3 bytes");
  sh.refuses("ptxdma run flip.json --out dst=out", 2, "add --in src=FILE");
  sh.refuses("ptxdma run flip.json --in src=missing --out dst=out", 2, "missing: cannot read it");
  sh.refuses("ptxdma run flip.json --in src=. --out dst=out", 2, "cannot read it");
  sh.refuses(flip_six("--in src=six"), 2, "given twice");
  sh.refuses(flip_six("--out dts=out"), 2, "use one of src, dst");
  sh.refuses(flip_six("--out dst"), 2, "BUFFER=FILE");
  sh.refuses(flip_six("--out dst=."), 2, "it is a directory");
  sh.refuses(flip_six("--out src=out --out dst=missing/out"), 2, "missing/out: cannot write it");
  sh.refuses(flip_six("--out src=out --out dst=./out"), 2, "two outputs go to this file");
}

TEST_CASE("a write that fails exits 1 and changes no output") {
  const Shell sh;
  sh.write("out", "old");
  sh.write("long", std::string(100000, '.'));
  sh.refuses("ulimit -f 8; " + flip_six("--in dst=long --out src=out --out dst=new"), 1, "new: cannot write it");
}

}  // namespace
}  // namespace ptxdma::testing
