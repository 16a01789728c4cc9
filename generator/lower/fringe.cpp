#include "lower/fringe.hpp"

#include "lower/boundary.hpp"

namespace ptxdma::lower {
namespace {

class Fringe {
 public:
  Fringe(const TileMap& tile, Value stage, int axis)
      : tile_(tile),
        builder_(tile.builder),
        stage_(std::move(stage)),
        axis_(axis),
        width_(std::min(tile.plan.layout.granule, tile.plan.load.store)),
        interior_(tile.interior(axis)) {}

  Condition exists() const {
    const Condition before = builder_.less(tile_.begin[axis_], interior_.first);
    return builder_.either(before, builder_.less(interior_.second, tile_.end[axis_]));
  }

  /// Each cell comes from the source, to a thread of its own.
  void fetch(const Crew& crew) const {
    const int64_t cells = std::min(tile_.plan.tile.held(axis_), tile_.plan.box->axes[axis_].halo_cells);
    for_each_granule(crew, cells, [&](Position position) {
      position[axis_] = nth_cell(position[axis_]);
      const Condition valid = in_box(position);
      put(load_cell(tile_, tile_.source(position, valid), width_, valid), position, valid);
    });
  }

  /// A thread copies all the cells of a row from its interior, which the stage holds, at offsets that are constant.
  void mirror(const Crew& crew) const {
    const plan::Axis& axis = tile_.plan.box->axes[axis_];
    const Value first = tile_.arguments.evaluate(axis.first);
    const Boundary boundary = tile_.transfer.halo.boundary;
    for_each_granule(crew, 1, [&](Position position) {
      const Condition valid = in_box(position);
      builder_.when(valid, "row", [&] {
        std::vector<Words> cells;
        for (int64_t cell = 0; cell < axis.halo_cells; ++cell) {
          const Words& data = cells.emplace_back(registers_for(builder_, width_, "cell"));
          if (boundary == Boundary::constant) {
            tile_.fill(data, {.constant = true});
            continue;
          }
          position[axis_] =
              fold(builder_, boundary, first + nth_cell(cell), interior_.second - interior_.first, axis.halo_cells) -
              first;
          builder_.emit(ptx::Load{data, slot(position), width_});
        }
        for (int64_t cell = 0; cell < axis.halo_cells; ++cell) {
          position[axis_] = nth_cell(cell);
          put(cells[cell], position, true);
        }
      });
    });
  }

 private:
  void for_each_granule(const Crew& crew, int64_t cells, const std::function<void(Position)>& body) const {
    std::vector<int64_t> extents(tile_.rank());
    for (int k = 0; k < tile_.rank(); ++k) extents[k] = k == axis_ ? cells : tile_.plan.tile.held(k);
    extents[0] /= width_;
    for_each_cell(builder_, crew, extents, "halo_cell", [&](Position position) {
      position[0] = position[0] * width_;
      body(std::move(position));
    });
  }

  /// The position of a halo cell, by its number among those before and after the interior.
  Value nth_cell(const Value& number) const {
    const Value packed = number + tile_.begin[axis_];
    return packed + builder_.select(builder_.less(packed, interior_.first), 0, interior_.second - interior_.first);
  }

  Condition in_box(const Position& position) const {
    Condition valid = true;
    for (int k = 0; k < tile_.rank(); ++k) {
      const auto [begin, end] = tile_.staged(k);
      valid = builder_.both(valid, builder_.within(position[k], begin, end));
    }
    return valid;
  }

  ptx::Address slot(const Position& position) const {
    return builder_.address(ptx::Space::shared, stage_ + tile_.shared(position));
  }

  void put(const Words& data, const Position& position, const Condition& when) const {
    builder_.emit(ptx::Store{data, slot(position), width_}, when);
  }

  const TileMap& tile_;
  Builder& builder_;
  Value stage_;
  int axis_;
  int width_;
  std::pair<Value, Value> interior_;
};

}  // namespace

void fill_fringe(const TileMap& tile, const Crew& crew, const Value& stage, int barrier) {
  if (tile.plan.makes_up_cells()) {
    tile.builder.comment(tile.plan.pulls_zero() ? "What a bad index gives." : "The halo's constant.");
    const Words data = registers_for(tile.builder, kVector, "constant");
    tile.fill(data, {.constant = tile.plan.pulls_constant()});
    const ptx::Address slot = tile.builder.address(ptx::Space::shared, stage + tile.plan.shared.constant);
    tile.builder.emit(ptx::Store{data, slot, kVector}, tile.builder.equal(crew.thread, 0));
  }
  for (int k = 0; k < tile.rank(); ++k) {
    if (!tile.plan.tile.in_row[k] || !tile.plan.layout.axes[k].padded || tile.plan.tile.pulls_halo(k)) continue;
    const Fringe fringe(tile, stage, k);
    tile.builder.when(fringe.exists(), "fringe", [&] {
      tile.builder.comment("Fill the halo at the rows' ends, after the chunks that overhang it.");
      tile.builder.emit(ptx::Barrier{barrier, crew.size});
      plan::mirrors_fringe(tile.plan, k) ? fringe.mirror(crew) : fringe.fetch(crew);
    });
  }
}

}  // namespace ptxdma::lower
