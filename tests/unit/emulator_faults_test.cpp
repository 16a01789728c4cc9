#include <doctest/doctest.h>

#include "support/hand_kernel.hpp"

namespace ptxdma::testing::hand {
namespace {

constexpr int kSrc = HandKernel::kSource;
constexpr int kDst = HandKernel::kDestination;

struct Handshake {
  int producer = 0;
  bool signals_before_storing = false;
  bool releases_before_loading = false;
  bool uses_empty_barrier = true;
};

/// Two tiles pass through one buffer, by CudaDMA's full and empty barriers.
Emulation run_handshake(const Handshake& plan) {
  constexpr int kFull = 0;
  constexpr int kEmpty = 1;
  HandKernel k(2, 3);
  const Guard producer = k.warp_is(plan.producer);
  const Guard consumer = k.warp_is(1 - plan.producer);
  const Address cell = k.shared(k.lane(), 4);
  for (int tile = 0; tile < 2; ++tile) {
    if (tile > 0 && plan.uses_empty_barrier) k.sync(kEmpty, 2, producer);
    if (plan.signals_before_storing) k.arrive(kFull, 2, producer);
    k.store_junk(cell, 4, producer);
    if (!plan.signals_before_storing) k.arrive(kFull, 2, producer);

    const bool releases = tile == 0 && plan.uses_empty_barrier;
    k.sync(kFull, 2, consumer);
    if (releases && plan.releases_before_loading) k.arrive(kEmpty, 2, consumer);
    k.load(cell, 4, consumer);
    if (releases && !plan.releases_before_loading) k.arrive(kEmpty, 2, consumer);
  }
  return k.run();
}

TEST_CASE("a broken handshake is found, whichever warp runs first") {
  for (int producer : {0, 1}) {
    CAPTURE(producer);
    check_clean(run_handshake({producer}));
    check_fault(run_handshake({.producer = producer, .signals_before_storing = true}), FaultKind::race,
                {"race in block 0", "lane 0", "shared+0", "st.shared.b32", "ld.shared.b32"});
    check_fault(run_handshake({.producer = producer, .releases_before_loading = true}), FaultKind::race,
                {"writes shared+0", "lane 0 reads at `@%p_2 ld.shared.b32"});
    check_fault(run_handshake({.producer = producer, .uses_empty_barrier = false}), FaultKind::barrier_misuse,
                {"warp " + std::to_string(producer), "bar.arrive 0, 64", "can arrive twice on barrier 0"});
  }
}

TEST_CASE("races are exact to the byte") {
  const auto run = [](int second_offset) {
    HandKernel k(2);
    k.store_junk(k.shared(0, 0, 8), 2, k.thread_is(1));
    k.store_junk(k.shared(0, 0, second_offset), 1, k.thread_is(34));
    return k.run();
  };
  check_clean(run(10));
  check_fault(run(9), FaultKind::race, {"warp 1, lane 2", "writes shared+9, which warp 0, lane 1 writes"});
}

TEST_CASE("lanes of one warp race, unless the warp waits at a barrier between") {
  HandKernel k;
  k.store_junk(k.shared(k.thread(), 4));
  const auto read_neighbour = [&] {
    k.load(k.shared(k.thread(), 4, 4));
    return k.run();
  };
  SUBCASE("with bar.sync") {
    k.sync(0, 1);
    check_clean(read_neighbour());
  }
  SUBCASE("with no barrier") {
    check_fault(read_neighbour(), FaultKind::race, {"lane 0", "reads shared+4, which warp 0, lane 1 writes"});
  }
  SUBCASE("with bar.arrive, which orders nothing for the arriver") {
    k.arrive(0, 1);
    check_fault(read_neighbour(), FaultKind::race, {"reads shared+4"});
  }
  SUBCASE("within one store") {
    k.store_junk(k.shared(0, 0, 512));
    check_fault(k.run(), FaultKind::race, {"lane 1", "writes shared+512, which warp 0, lane 0 writes"});
  }
}

TEST_CASE("a later read does not hide an earlier one") {
  const auto run = [](int first_reader) {
    HandKernel k(2);
    const Address cell = k.shared(0, 0);
    k.load(cell, 4, k.thread_is(first_reader));
    k.load(cell, 4, k.thread_is(40));
    k.load(cell, 4, k.thread_is(40));
    k.store_junk(cell, 4, k.thread_is(40));
    return k.run();
  };
  check_clean(run(40));
  check_fault(run(41), FaultKind::race, {"which warp 1, lane 9 reads"});
  check_fault(run(8), FaultKind::race, {"which warp 0, lane 8 reads"});
}

TEST_CASE("order passes along a chain of barriers only through a warp that waits") {
  const auto run = [](bool middle_waits) {
    HandKernel k(3);
    k.store_junk(k.shared(k.lane(), 4), 4, k.warp_is(0));
    k.arrive(0, 2, k.warp_is(0));
    k.emit(Barrier{0, 64, middle_waits}, k.warp_is(1));
    k.arrive(1, 2, k.warp_is(1));
    k.sync(1, 2, k.warp_is(2));
    k.load(k.shared(k.lane(), 4), 4, k.warp_is(2));
    return k.run();
  };
  check_clean(run(true));
  check_fault(run(false), FaultKind::race, {"warp 2, lane 0", "which warp 0, lane 0 writes"});
}

TEST_CASE("warps that wait for each other deadlock") {
  const auto run = [](int second_warps_first_id) {
    HandKernel k(2);
    for (int id : {0, 1}) {
      k.sync(id, 2, k.warp_is(0));
      k.sync(id ^ second_warps_first_id, 2, k.warp_is(1));
    }
    return k.run();
  };
  check_clean(run(0));
  check_fault(run(1), FaultKind::deadlock,
              {"deadlock in block 0, warp 0", "bar.sync 0, 64", "barrier 0 has 32 of 64 threads (warps 0)",
               "barrier 1 has 32 of 64 threads (warps 1)", "exited: none"});
}

TEST_CASE("an exit that leaves a barrier short deadlocks") {
  const auto run = [](int counted_warps) {
    HandKernel k(3);
    k.emit(Exit{}, k.warp_is(1));
    k.sync(4, counted_warps);
    return k.run({.inspect = false});
  };
  check_clean(run(2));
  check_fault(run(3), FaultKind::deadlock, {"barrier 4 has 64 of 96 threads (warps 0, 2)", "exited: 1"});
}

TEST_CASE("an endless loop is a deadlock, and a long one is not") {
  const auto run = [](int step) {
    HandKernel k(1, 1, 4);
    const Label loop = k.label("again");
    const Reg count = k.word(Op::mov, 0);
    k.emit(loop);
    k.emit(Compute{Op::add, count, {count, step}});
    k.emit(Branch{loop}, Guard{k.test(Relation::less, count, 100'000)});
    return k.run();
  };
  check_clean(run(1));
  check_fault(run(0), FaultKind::deadlock, {"endless loop", "bra $again"});
}

TEST_CASE("only a whole warp may reach a barrier") {
  HandKernel k;
  SUBCASE("whole") {
    k.sync(0, 1, k.threads_below(32));
    check_clean(k.run());
  }
  SUBCASE("partly guarded off") {
    k.sync(0, 1, k.threads_below(31));
    check_fault(k.run(), FaultKind::barrier_misuse, {"lane 31", "diverged", "0x7fffffff", "guarded off"});
  }
  SUBCASE("partly branched around it") {
    const Label after = k.label();
    k.emit(Branch{after}, k.thread_is(6));
    k.sync(0, 1);
    k.emit(after);
    check_fault(k.run(), FaultKind::barrier_misuse, {"lane 6", "bar.sync 0, 32", "has exited"});
  }
  SUBCASE("split between two") {
    const Label other = k.label();
    k.emit(Branch{other}, k.thread_is(6));
    k.sync(0, 1);
    k.emit(other);
    k.sync(1, 1);
    check_fault(k.run(), FaultKind::barrier_misuse, {"bar.sync 0, 32", "lane 6 waits at `bar.sync 1, 32`"});
  }
}

TEST_CASE("a vote needs every lane that has not exited") {
  HandKernel k;
  const Guard first = k.thread_is(0);
  const Compute vote{Op::vote_any, k.reg(Type::pred), {1}};
  k.emit(Exit{}, first);
  k.emit(vote);
  check_clean(k.run());
  k.emit(vote, k.thread_is(1));
  check_fault(k.run(), FaultKind::barrier_misuse, {"lane 2", "vote.sync", "guarded off"});
}

TEST_CASE("a barrier's arrivals must add up") {
  HandKernel k(4);
  k.arrive(2, 2, k.warp_is(0));
  SUBCASE("and do") {
    k.sync(2, 2, k.warp_is(1));
    check_clean(k.run());
  }
  SUBCASE("with one count") {
    k.sync(2, 3, k.warp_is(1));
    check_fault(k.run(), FaultKind::barrier_misuse,
                {"warp 1", "counts 96 threads on barrier 2, but warp 0 counted 64"});
  }
  SUBCASE("before the block ends") {
    check_fault(k.run(), FaultKind::barrier_misuse, {"bar.arrive 2, 64", "has 32 of 64 threads", "pending"});
  }
  SUBCASE("with no warps to spare") {
    k.sync(2, 2, Guard{k.warp_is(0).predicate, true});
    check_fault(k.run(), FaultKind::barrier_misuse, {"warp 2", "can take the place of warp 0 on barrier 2"});
  }
}

TEST_CASE("shared accesses stay within the block's bytes") {
  const auto run = [](int offset) {
    HandKernel k;
    k.program.shared_bytes = 128;
    k.load(k.shared(k.thread(), 4, offset));
    return k.run({.inspect = false});
  };
  check_clean(run(0));
  check_fault(run(4), FaultKind::stray_access, {"lane 31", "load of 4 bytes at shared+128", "has 128 bytes"});
  check_fault(run(-4), FaultKind::stray_access, {"lane 0", "shared-4"});
}

TEST_CASE("global accesses stay within the spans of the views") {
  HandKernel k;
  k.manifest.signature.footprints = {HandKernel::bytes_of("src", 4, 6), HandKernel::bytes_of("src", 10, 5),
                                     HandKernel::bytes_of("src", 32, 4), HandKernel::bytes_of("dst", 8, 8)};
  const Guard one = k.thread_is(7);
  const auto check_stray = [&](const std::string& phrase) {
    check_fault(k.run({.inspect = false}), FaultKind::stray_access, {"block 0, warp 0, lane 7", phrase});
  };
  SUBCASE("as these do") {
    for (int offset : {4, 8, 32}) k.load(k.global(kSrc, offset, 1), 4, one);
    k.store_junk(k.global(kDst, 8, 1), 8, one);
    k.emit(Prefetch{k.global(kSrc, 14, 1)});
    k.emit(Prefetch{k.global(kDst, 15, 1)});
    check_clean(k.run());
  }
  SUBCASE("a load whose last byte is outside") {
    k.load(k.global(kSrc, 12, 1), 4, one);
    check_stray("load of 4 bytes at src+12");
    check_stray("may load bytes [4, 15), [32, 36)");
  }
  SUBCASE("a load below the pointer") {
    k.load(k.global(kSrc, -1, 1), 1, one);
    check_stray("1 byte at src-1");
  }
  SUBCASE("a load of the destination") {
    k.load(k.global(kDst, 8, 1), 4, one);
    check_stray("may load nothing");
  }
  SUBCASE("a store before the view") {
    k.store_junk(k.global(kDst, 7, 1), 1, one);
    check_stray("store of 1 byte at dst+7");
  }
  SUBCASE("a store to the source") {
    k.store_junk(k.global(kSrc, 4, 1), 4, one);
    check_stray("may store nothing");
  }
  SUBCASE("a prefetch") {
    k.emit(Prefetch{k.global(kDst, 16, 1)}, one);
    check_stray("prefetch of 1 byte at dst+16");
  }
  SUBCASE("a load past a table") {
    k.load(k.variable({"map", {1, 2, 3}}), 16, one);
    check_stray("16 bytes at map+0");
  }
  SUBCASE("a pointer that lost its high word") {
    k.load({Space::global, k.compute(Type::b64, Op::zero_extend, k.word(Op::truncate, k.param(kSrc)))}, 4, one);
    check_stray("near no buffer");
  }
  SUBCASE("an exchange on a buffer") {
    k.emit(Exchange{k.reg(Type::b32), k.global(kDst, 8, 1), 1}, one);
    check_stray("not in the status record");
  }
}

TEST_CASE("accesses are aligned to their width") {
  HandKernel k;
  k.load(k.global(kSrc, k.thread(), 16, 16), 16);
  k.store_junk(k.global(kDst, k.thread(), 2), 2);
  check_clean(k.run({.misalignments = {16, 2}}));
  check_fault(k.run({.misalignments = {8, 2}}), FaultKind::misaligned_access,
              {"ld.global.v4.b32", "16 bytes at src+16", "not a multiple of 16"});
  check_fault(k.run({.misalignments = {0, 1}}), FaultKind::misaligned_access, {"st.global.u16", "dst+0"});
  k.load(k.shared(k.thread(), 12), 8);
  check_fault(k.run(), FaultKind::misaligned_access, {"lane 1", "8 bytes at shared+12"});
}

TEST_CASE("a global byte is written once, unless indices choose its row") {
  const auto run = [](int block_stride, int lane_stride, bool indexed) {
    HandKernel k(1, 2);
    k.manifest.signature.footprints[kDst].axes[0].indexed = indexed;
    const Reg start = k.word(Op::mul, k.special(Special::block), block_stride);
    k.store_junk(k.global(kDst, k.word(Op::mad, k.thread(), lane_stride, start), 1), 1);
    return k.run();
  };
  check_clean(run(32, 1, false));
  check_fault(run(31, 1, false), FaultKind::written_twice, {"block 1, warp 0, lane 0", "st.global.u8", "dst+31"});
  check_fault(run(32, 0, false), FaultKind::written_twice, {"block 0, warp 0, lane 1", "dst+0"});
  check_clean(run(31, 1, true));
}

TEST_CASE("a trap ends the run only if a lane takes it") {
  HandKernel k(2);
  k.emit(Trap{}, k.thread_is(64));
  check_clean(k.run());
  k.emit(Trap{}, k.thread_is(63));
  check_fault(k.run(), FaultKind::trap, {"trap in block 0, warp 1, lane 31, at `@%p_2 trap`"});
}

}  // namespace
}  // namespace ptxdma::testing::hand
