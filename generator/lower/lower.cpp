#include "lower/lower.hpp"

#include <fmt/format.h>

#include <bit>
#include <ranges>

#include "lower/load_pass.hpp"
#include "lower/roles.hpp"
#include "lower/store_pass.hpp"
#include "plan/describe.hpp"
#include "ptx/passes.hpp"

namespace ptxdma::lower {
namespace {

Value tiles_in(Builder& builder, const Arguments& arguments, const GridShare& share) {
  Value tiles = 1;
  for (const Value& count : tile_counts(builder, arguments, share)) {
    tiles = builder.assume(builder.multiply(tiles, count), {0, INT32_MAX});
  }
  return tiles;
}

Value blocks_for(Builder& builder, const Value& tiles, int64_t tiles_per_block) {
  return builder.divide(tiles + (tiles_per_block - 1), tiles_per_block);
}

/// About how many machine instructions the code from `first` on becomes.
int64_t machine_instructions(const ptx::Program& program, int64_t first) {
  const auto is_wide = [&](ptx::Reg reg) { return program.registers[reg.id].type == ptx::Type::b64; };
  int64_t count = 0;
  for (const ptx::Instruction& instruction : program.code | std::views::drop(first)) {
    ++count;
    if (const auto* compare = std::get_if<ptx::Compare>(&instruction.operation)) count += is_wide(compare->a) ? 1 : 0;
    const auto* compute = std::get_if<ptx::Compute>(&instruction.operation);
    if (compute == nullptr) continue;
    if (compute->op == ptx::Op::div) count += 20;
    if (!is_wide(compute->result) || compute->op == ptx::Op::mul_wide || compute->op == ptx::Op::mad_wide) continue;
    count +=
        std::ranges::count(std::array{ptx::Op::mul, ptx::Op::mad, ptx::Op::min, ptx::Op::max}, compute->op) * 2 + 1;
  }
  return count;
}

class KernelWriter {
 public:
  KernelWriter(ptx::Program& program, const plan::Plan& plan, const std::vector<GridShare>& grid)
      : builder_(program), plan_(plan), grid_(grid) {}

  void write(const Signature& signature) {
    const Arguments arguments(builder_, signature);
    thread_ = builder_.special(ptx::Special::thread, {0, plan_.team.block_threads() - 1}, "thread");
    builder_.comment("With any other number of threads, the barriers would hang.");
    const Value threads = builder_.special(ptx::Special::threads, {1, 1024}, "threads");
    builder_.emit(ptx::Trap{}, !builder_.equal(threads, plan_.team.block_threads()));
    for (const plan::Variant& variant : plan_.variants) {
      if (plan_.variants.size() > 1)
        builder_.comment(plan::describe(variant.assumptions, plan_.variants.back().assumptions));
      builder_.when(arguments.satisfy(variant.assumptions), "version",
                    [&] { write_variant(variant, arguments.assuming(variant.assumptions)); });
    }
  }

 private:
  void share_out_blocks(const Arguments& arguments) {
    builder_.comment("Find this block's share of the work.");
    blocks_.clear();
    ends_.clear();
    Value end;
    for (const GridShare& share : grid_) {
      blocks_.push_back(blocks_for(builder_, tiles_in(builder_, arguments, share), share.tiles_per_block));
      end = builder_.named(builder_.assume(end + blocks_.back(), {0, INT32_MAX}), "end_block");
      ends_.push_back(end);
    }
    const int64_t last = end.is_constant() ? std::max<int64_t>(end.constant(), 1) - 1 : INT32_MAX - 1;
    block_ = builder_.special(ptx::Special::block, {0, last}, "block");
  }

  /// All the tests come first, so that a block reaches its code with one jump.
  void write_variant(const plan::Variant& variant, const Arguments& arguments) {
    share_out_blocks(arguments);
    const size_t boxes = variant.boxes.size();
    std::vector<ptx::Label> entries;
    builder_.scope([&] {
      if (boxes > 0) builder_.emit(ptx::Exit{}, !builder_.less(block_, ends_.back()));
      for (size_t k = 0; k + 1 < boxes; ++k) {
        entries.push_back(builder_.label(fmt::format("box_{}", k)));
        builder_.emit(ptx::Branch{entries.back()}, builder_.less(block_, ends_[k]));
      }
    });
    for (size_t k = boxes; k-- > 0;) {
      if (k < entries.size()) builder_.emit(entries[k]);
      const plan::BoxPlan& box = variant.boxes[k];
      if (boxes > 1)
        builder_.comment(fmt::format("======== Box {}, of transfer {} ========", k, box.box->transfer_number));
      builder_.scope([&] {
        const Value block =
            builder_.assume(block_ - (k == 0 ? 0 : ends_[k - 1]), {0, builder_.range(blocks_[k]).high - 1});
        write_box(box, arguments, block, blocks_[k], &variant == &plan_.variants.front());
      });
      builder_.emit(ptx::Exit{});
    }
  }

  void write_box(const plan::BoxPlan& box, const Arguments& arguments, const Value& block, const Value& blocks,
                 bool sets_grid) {
    const plan::Team& team = plan_.team;
    // A halo or a lead gives even an empty transfer tiles.
    for (const Polynomial& extent : box.box->transfer->shape) {
      builder_.emit(ptx::Exit{}, builder_.less(arguments.count(extent, 0), 1));
    }
    const Value tiles = tiles_in(builder_, arguments, plan::grid_share(box, team.tiles_per_block));
    const auto move = [&](const Value& batch, const Value& thread) {
      const Value first = builder_.assume(batch * team.tiles_per_block, {0, builder_.range(tiles).high - 1});
      // Never folded to a constant: ptxas would unroll the loop, and sink each tile's loads below its wait.
      const ptx::Operand left = builder_.operand(tiles - first, ptx::Type::b32);
      const Value count = builder_.value(builder_.compute(ptx::Op::min, ptx::Type::b32, left, team.tiles_per_block),
                                         {1, team.tiles_per_block});
      move_tiles(builder_, arguments, box, team, thread, first, count);
    };
    if (sets_grid) return move(block, thread_);
    const Value batches = blocks_for(builder_, tiles, team.tiles_per_block);
    builder_.loop(block, batches, blocks, "batch", [&](const Value& batch) {
      if (builder_.range(batches - blocks).high <= 0) return move(batch, thread_);
      move(batch, anew(thread_, batch));
      builder_.emit(ptx::Barrier{block_barrier(team), team.block_threads()});
    });
  }

  /// The same number, seeming to depend on a loop's counter. Otherwise ptxas hoists every address out of a
  /// loop that seldom repeats, and the registers that takes are charged to the usual variant too.
  Value anew(const Value& value, const Value& counter) {
    const ptx::Reg zero = builder_.compute(ptx::Op::shr, ptx::Type::b32, builder_.reg(counter, ptx::Type::b32), 31);
    return builder_.named(builder_.assume(value + builder_.value(zero, {0, 1}), builder_.range(value)), "thread");
  }

  Builder builder_;
  const plan::Plan& plan_;
  const std::vector<GridShare>& grid_;
  Value thread_;
  Value block_;
  /// Per box, its blocks and the number of the first block after them.
  std::vector<Value> blocks_;
  std::vector<Value> ends_;
};

}  // namespace

ptx::Program lower(const Spec& spec, const plan::Plan& plan, const std::vector<GridShare>& grid) {
  ptx::Program program{.entry = spec.name,
                       .block_threads = plan.team.block_threads(),
                       .max_registers = plan.max_registers,
                       .shared_bytes = static_cast<int>(plan::stage_bytes(plan) * plan.team.stages)};
  for (const BufferParam& buffer : spec.signature.buffers) program.params.push_back(buffer.name);
  for (const SizeParam& size : spec.signature.sizes) program.params.push_back(size.name);
  if (!spec.signature.index_sites.empty()) program.globals.push_back({std::string(kStatusSymbol), {}, true});
  KernelWriter(program, plan, grid).write(spec.signature);
  ptx::remove_dead_code(program);
  ptx::validate(program);
  return program;
}

plan::Work count_work(const Signature& signature, const plan::BoxPlan& plan, const plan::Team& team,
                      const plan::Assumptions& assumptions) {
  ptx::Program program;
  Builder builder(program);
  const Arguments arguments = Arguments(builder, signature).assuming(assumptions);
  const auto unknown = [&](int64_t count, int multiple) {
    return builder.value(builder.fresh(ptx::Type::b32), {0, count - 1}, multiple);
  };
  const Value stage = unknown(1 << 20, 128);
  const Crew dma{unknown(team.dma_threads(), 1), team.dma_threads()};
  const Crew consumers = team.specialized ? Crew{unknown(team.consumer_threads(), 1), team.consumer_threads()} : dma;

  const TileMap tile(builder, arguments, plan,
                     unknown(builder.range(tiles_in(builder, arguments, plan::grid_share(plan, 1))).high, 1));
  const int64_t locating = machine_instructions(program, 0);
  const Loader loader(builder, plan, team, dma);
  loader.issue(tile);
  if (!team.specialized && tile.transfer.dst.index) locate_runs(tile, consumers);
  if (plan.tile.pulled_gather && plan.box->skips_rows()) loader.meets_bad_index(tile);
  loader.store(tile, stage);
  const auto loading = std::ssize(program.code);
  plan::Work work{.load_instructions = machine_instructions(program, 0)};
  Storer(tile, team, consumers).store(stage);

  work.store_instructions = machine_instructions(program, loading) + (team.specialized ? locating : 0);
  for (auto instruction = program.code.begin() + loading; instruction != program.code.end(); ++instruction) {
    const auto* load = std::get_if<ptx::Load>(&instruction->operation);
    if (load == nullptr) continue;
    ++(load->address.space == ptx::Space::shared ? work.reads[std::countr_zero(static_cast<unsigned>(load->bytes))]
                                                 : work.table_reads);
  }
  ptx::remove_dead_code(program);
  work.registers = ptx::register_pressure(program);
  return work;
}

}  // namespace ptxdma::lower
