#include "lower/builder.hpp"

#include <doctest/doctest.h>

namespace ptxdma::lower {
namespace {

struct Fixture {
  Value unknown(int64_t low, int64_t high, int multiple = 1) {
    return builder.value(builder.fresh(Range{low, high}.type()), {low, high}, multiple);
  }

  ptx::Program program;
  Builder builder{program};
};

TEST_CASE_FIXTURE(Fixture, "what ranges and alignments decide costs no instruction") {
  const Value lane = unknown(0, 31);
  const Value row = unknown(0, 999);
  CHECK(builder.divide(row * 32 + lane, 32) == row);
  CHECK(builder.remainder(row * 32 + lane, 32) == lane);
  CHECK(builder.remainder(unknown(0, int64_t{1} << 40, 16) + 19, 16) == Value(3));
  CHECK(builder.min(lane, row + 31) == lane);
  CHECK(builder.within(lane, 0, 32).always());
  CHECK(builder.less(row + 32, lane).never());
  CHECK(program.code.empty());
}

TEST_CASE_FIXTURE(Fixture, "addresses that differ by a constant share a register, within one scope") {
  const Value offset = unknown(0, 999) * 272 + unknown(0, 31) * 4;
  ptx::Address inner{};
  builder.scope([&] { inner = builder.address(ptx::Space::shared, offset); });
  const ptx::Address first = builder.address(ptx::Space::shared, offset + 128);
  const ptx::Address second = builder.address(ptx::Space::shared, offset + 256);
  CHECK(first.base == second.base);
  CHECK(second.offset == 256);
  CHECK(inner.base != first.base);
}

TEST_CASE("division by a constant is exact up to the end of its range") {
  for (const int64_t divisor : {3, 7, 27, 602, 11585, 1000003, INT32_MAX}) {
    for (const int64_t most : {int64_t{5000}, int64_t{1} << 20, int64_t{INT32_MAX}}) {
      if (most < divisor) continue;
      Fixture fixture;
      fixture.builder.divide(fixture.unknown(0, most), divisor);
      const int64_t last_multiple = most / divisor * divisor;
      for (const int64_t dividend : {divisor - 1, divisor, last_multiple - 1, last_multiple, most}) {
        auto value = static_cast<uint64_t>(dividend);
        for (const ptx::Instruction& instruction : fixture.program.code) {
          const auto& compute = std::get<ptx::Compute>(instruction.operation);
          const auto constant = static_cast<uint32_t>(std::get<int64_t>(compute.args[1]));
          value = compute.op == ptx::Op::shr   ? value >> constant
                  : compute.op == ptx::Op::mul ? (value * constant) & UINT32_MAX
                                               : value * constant >> 32;
        }
        CHECK(value == dividend / divisor);
      }
    }
  }
}

}  // namespace
}  // namespace ptxdma::lower
