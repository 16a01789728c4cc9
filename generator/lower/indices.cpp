#include "lower/indices.hpp"

#include <cstddef>

namespace ptxdma::lower {
namespace {

using ptx::Op;
using ptx::Reg;
using ptx::Space;
using ptx::Type;

Reg widened(Builder& builder, Reg raw, IndexType dtype) {
  if (dtype == IndexType::i64) return raw;
  return builder.compute(dtype == IndexType::i32 ? Op::sign_extend : Op::zero_extend, Type::b64, raw);
}

void report_if_bad(Builder& builder, const Index& index, const Lookup& lookup) {
  builder.when(lookup.bad, "report", [&] {
    builder.comment("An index is out of range. The first thread to claim the status record describes it.");
    const Reg symbol = builder.fresh(Type::b64, "status_symbol");
    builder.emit(ptx::AddressOf{symbol, kStatusGlobal});
    const Reg pointer = builder.fresh(Type::b64, "status");
    builder.emit(ptx::Load{.data = {pointer}, .address = {Space::global, symbol}, .bytes = 8});
    builder.emit(ptx::Trap{}, builder.compare(ptx::Relation::equal, pointer, 0));

    const int shared_bytes = builder.program().shared_bytes;
    const Value asked = builder.special(ptx::Special::dynamic_shared_bytes,
                                        {shared_bytes, shared_bytes + kStatusRecords - 1}, "shared_bytes");
    const Value record = builder.value(pointer, {0, Range::kUnbounded}) + (asked - shared_bytes) * sizeof(IndexStatus);
    const auto field = [&](size_t offset) {
      return builder.address(Space::global, record + static_cast<int64_t>(offset));
    };
    const Reg claimed = builder.fresh(Type::b32, "claimed");
    builder.emit(ptx::Exchange{claimed, field(offsetof(IndexStatus, claimed)), 1});
    const Condition first = builder.compare(ptx::Relation::equal, claimed, 0);
    builder.emit(ptx::Store{{builder.reg(index.site, Type::b32)}, field(offsetof(IndexStatus, site)), 4}, first);
    builder.emit(ptx::Store{{builder.reg(lookup.entry, Type::b64)}, field(offsetof(IndexStatus, position)), 8}, first);
    builder.emit(ptx::Store{{widened(builder, lookup.raw, index.dtype)}, field(offsetof(IndexStatus, value)), 8},
                 first);
  });
}

}  // namespace

Lookup look_up(Builder& builder, const Arguments& arguments, const Index& index, const Value& position,
               const Condition& needed, bool coherent) {
  const Value place = arguments.count(index.start, 0) + position;
  const int bytes = bytes_of(index.dtype);
  Lookup lookup;
  lookup.entry = arguments.evaluate(index.offset) +
                 builder.multiply(builder.divide(place, index.block), arguments.evaluate(index.stride));
  const ptx::Load load{.address = builder.address(Space::global, arguments[index.buffer] + lookup.entry * bytes),
                       .bytes = bytes,
                       .non_coherent = !coherent};
  lookup.raw = builder.load_constant(load, bytes == 8 ? Type::b64 : Type::b32, needed, "index").front();

  // One unsigned comparison at full width refuses negative values too, before anything is narrowed.
  const Value rows = arguments.count(index.extent, 0);
  const Value pages = builder.divide(rows + (index.block - 1), index.block);
  const Reg checked = builder.range(pages).fits_32_bits() ? lookup.raw : widened(builder, lookup.raw, index.dtype);
  const Type type = builder.type_of(checked);
  Condition good = builder.compare(ptx::Relation::below, checked, builder.operand(pages, type));
  const Value any = builder.value(checked, type == Type::b32 ? Range{INT32_MIN, INT32_MAX} : Range{});
  lookup.row = builder.assume(any, {0, builder.range(pages).high - 1}) * index.block;
  if (index.block > 1) {
    lookup.row += builder.remainder(place, index.block);
    good = builder.both(good, builder.less(lookup.row, rows));
  }
  lookup.bad = builder.both(needed, !good);
  return lookup;
}

void report_bad_indices(Builder& builder, const Index& index, const Condition& any_bad, int64_t steps,
                        const std::function<Lookup(const Value& step)>& look_up_again) {
  if (index.out_of_range != OutOfRange::error) return;
  builder.when(any_bad, "bad_index", [&] {
    builder.loop(0, steps, 1, "step", [&](const Value& step) { report_if_bad(builder, index, look_up_again(step)); });
  });
}

}  // namespace ptxdma::lower
