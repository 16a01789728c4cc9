// The fake driver's clock counts work: a kernel takes 1 ms, and a copy moves 100 GB/s.

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "cli/measure.hpp"
#include "command/shell.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

using nlohmann::json;

/// By the spec's file name.
json records_of(const Outcome& outcome) {
  json records = json::object();
  std::istringstream lines(outcome.out);
  for (std::string line; std::getline(lines, line);) {
    const json record = json::parse(line);
    REQUIRE_FALSE(records.contains(record.at("spec").get<std::string>()));
    records[record.at("spec").get<std::string>()] = record;
  }
  return records;
}

cli::Job job_of(const std::string& transfer) { return cli::make_job("spec", spec_of(transfer), {}); }

TEST_CASE("bench needs a GPU, and sizes that some spec has") {
  const Shell sh;
  sh.refuses("ptxdma bench flip.json", 1, "bench needs a GPU");
  sh.refuses("ptxdma bench flip.json pick.json --set m=1", 2, "no spec has such a size");
}

TEST_CASE("bench prints a table") {
  const Outcome outcome = Shell().with_gpu("ptxdma bench flip.json");
  CHECK(outcome.exit_code == 0);
  CHECK_MENTIONS(outcome.out, "Fake GPU: a 256 MiB copy moves 100 GB/s");
  CHECK_MENTIONS(outcome.out, " 1000.00 ");
}

TEST_CASE("bench's figures follow from the times, on a stream or in a graph") {
  for (const std::string flags : {"", "--graph --no-check"}) {
    const Outcome outcome = Shell().with_gpu("ptxdma bench flip.json pick.json --set n=50000 --json " + flags);
    CHECK(outcome.exit_code == 0);
    const json records = records_of(outcome);
    const json& flip = records.at("flip.json");
    CHECK(flip.at("bytes") == 300000);
    CHECK(flip.at("microseconds") == 1000);
    CHECK(flip.at("gb_per_s") == 0.3);
    CHECK(flip.at("percent_of_copy") == 0.3);
    CHECK(flip.at("memcpy_microseconds") == 3);
    CHECK(flip.at("graph") == !flags.empty());
    CHECK(records.at("pick.json").at("bytes") == 24);
  }
}

TEST_CASE("neither a bad spec, a wrong result nor a lost context stops the other specs") {
  const Shell sh;
  REQUIRE(sh("for name in idles faults; do sed s/flip/$name/ flip.json >$name.json; done").exit_code == 0);
  for (const bool checked : {true, false}) {
    CAPTURE(checked);
    const Outcome outcome =
        sh.with_gpu(std::string("ptxdma bench --json --set n=5 six pick.json idles.json faults.json flip.json") +
                    (checked ? "" : " --no-check"));
    CHECK(outcome.exit_code == 1);
    const json records = records_of(outcome);
    CHECK(records.at("six").contains("error"));
    CHECK(records.at("pick.json").at("microseconds") == 1000);
    CHECK(records.at("idles.json").contains("error") == checked);
    CHECK_MENTIONS(records.at("faults.json").value("error", ""), "illegal memory access");
    CHECK(records.at("flip.json").at("bytes") == 30);
  }
  CHECK(sh.with_gpu("ptxdma bench six flip.json").exit_code == 2);
}

TEST_CASE("a suite has a spec on each line, and ends with the geometric mean") {
  const Shell sh;
  REQUIRE(sh("(echo // two jobs; tr -d '\\n' <flip.json; echo; echo; tr -d '\\n' <pick.json) >two.jsonl").exit_code ==
          0);
  const Outcome outcome = sh.with_gpu("ptxdma bench two.jsonl --set n=100000 -o out");
  CHECK(outcome.exit_code == 0);
  const json records = records_of({.out = sh.read("out")});
  CHECK(records.size() == 2);
  CHECK(records.at("two.jsonl:2").at("percent_of_copy") == 0.6);
  CHECK(records.at("two.jsonl:4").at("name") == "pick");
  // Of 0.6 and 0.15 percent.
  const std::string table = sh.with_gpu("ptxdma bench flip.json --no-check --sweep n=100000,25000").out;
  CHECK_MENTIONS(table, "geometric mean of 2 ");
  CHECK(table.ends_with(" 0.3\n"));

  sh.write("none.jsonl", "\n// nothing\n");
  sh.refuses("ptxdma bench none.jsonl", 2, "none.jsonl: the suite is empty");
  sh.refuses("ptxdma bench missing.jsonl", 2, "missing.jsonl: cannot read it");
  sh.refuses("ptxdma bench two.jsonl --sweep n=1", 2, "takes one spec");
  sh.refuses("ptxdma bench two.jsonl -o no/folder", 2, "cannot write it");
}

TEST_CASE("a suite goes on past a bad line and lost contexts, and reports each line once") {
  const Shell sh;
  REQUIRE(sh("sed s/flip/faults/ flip.json >faults.json; for spec in flip.json faults.json six faults.json pick.json; "
             "do tr -d '\\n' <$spec; echo; done >all.jsonl")
              .exit_code == 0);
  const Outcome outcome = sh.with_gpu("ptxdma bench --no-check --set n=50000 -o out all.jsonl flip.json");
  CHECK(outcome.exit_code == 1);
  CHECK_MENTIONS(outcome.out, "geometric mean of ");
  const json records = records_of({.out = sh.read("out")});
  CHECK(records.size() == 6);
  for (const int line : {1, 2, 3, 4, 5}) {
    CHECK(records.at("all.jsonl:" + std::to_string(line)).contains("error") == (line >= 2 && line <= 4));
  }
}

TEST_CASE("a sweep times each value of a size") {
  const Shell sh;
  const Outcome outcome = sh.with_gpu("ptxdma bench flip.json --sweep n=1:2,10:31:10,5 --json");
  CHECK(outcome.exit_code == 0);
  std::vector<int> values;
  std::istringstream lines(outcome.out);
  for (std::string line; std::getline(lines, line);) {
    const json record = json::parse(line);
    values.push_back(record.at("swept").at("n"));
    CHECK(record.at("bytes") == 6 * values.back());
  }
  CHECK(values == std::vector{1, 2, 10, 20, 30, 5});
  CHECK_MENTIONS(sh.with_gpu("ptxdma bench flip.json --sweep n=7").out, "flip n=7 ");
}

TEST_CASE("a bad sweep is refused before the GPU is needed") {
  const Shell sh;
  sh.refuses("ptxdma bench flip.json --sweep n", 2, "NAME=FIRST:LAST");
  sh.refuses("ptxdma bench flip.json --sweep n=1,", 2, "'' is not a 64-bit integer");
  for (const std::string range : {"2:1", "1:2:0", "1:2:3:4"}) {
    sh.refuses("ptxdma bench flip.json --sweep n=" + range, 2, "not a rising range");
  }
  sh.refuses("ptxdma bench flip.json --sweep n=0:9223372036854775807", 2, "more than 1024 values");
  sh.refuses("ptxdma bench flip.json --sweep n=1,100001", 2, "above the maximum");
  sh.refuses("ptxdma bench flip.json --sweep m=1", 2, "no size 'm'");
  sh.refuses("ptxdma bench flip.json --sweep n=1 --set n=2", 2, "swept too");
  sh.refuses("ptxdma bench flip.json pick.json --sweep n=1", 2, "takes one spec");
}

TEST_CASE("useful bytes count each element and index once") {
  const auto bytes = [](const std::string& rest) {
    return cli::useful_bytes(job_of(R"({"dtype": "u16", "shape": [4, 10], )" + rest + "}"));
  };
  CHECK(bytes(R"("src": "a", "dst": "b")") == 2 * (40 + 40));
  CHECK(bytes(R"("src": {"buffer": "a", "strides": [0, 1]}, "dst": "b")") == 2 * (10 + 40));
  CHECK(bytes(R"("src": "a", "dst": "b", "halo": {"radius": [1, 1], "corners": false})") == 2 * (40 + 68));
  CHECK(bytes(R"("src": {"buffer": "a", "array": [6, 12], "start": [1, 1]}, "dst": "b",
                 "halo": {"radius": [1, 1], "boundary": "memory"})") == 2 * (72 + 72));
  CHECK(bytes(R"("src": "a", "permute": [1, 0],
                 "dst": {"buffer": "b", "index": {"buffer": "i", "dtype": "i64", "extent": 20}})") == 160 + 10 * 8);
  CHECK(bytes(R"("dst": "b", "src": {"buffer": "a",
                 "index": {"buffer": "i", "dtype": "i32", "extent": 16, "block": 4, "start": 3}})") == 160 + 2 * 4);
}

TEST_CASE("timing makes indices on the host, and no other data") {
  const cli::Job job = job_of(R"({"dtype": "u8", "shape": [100, 1000000000], "src": "a",
      "dst": {"buffer": "b", "index": {"buffer": "i", "dtype": "i32", "extent": 100}}})");
  const Buffers buffers = cli::random_indices(job);
  CHECK(buffers.at(0).size() + buffers.at(1).size() == 0);
  REQUIRE(buffers.at(2).size() == 400);
  std::vector<int32_t> rows(100);
  std::memcpy(rows.data(), buffers[2].data(), buffers[2].size());
  std::vector<int32_t> in_order(100);
  std::iota(in_order.begin(), in_order.end(), 0);
  CHECK(rows != in_order);
  CHECK(std::ranges::is_permutation(rows, in_order));
}

}  // namespace
}  // namespace ptxdma::testing
