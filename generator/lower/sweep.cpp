#include "lower/sweep.hpp"

#include <functional>
#include <numeric>

namespace ptxdma::lower {

Visit visit(const TileMap& tile, const plan::Sweep& sweep, const Crew& crew, const Value& step) {
  Builder& builder = tile.builder;
  Visit result{.position = tile.zero(),
               .valid = builder.named(builder.less(crew.thread, plan::threads_of(sweep)), "takes_part")};
  Value thread = crew.thread;
  int64_t later_steps = plan::steps_of(sweep);
  for (const plan::Spread& spread : sweep) {
    const bool along = &spread == &sweep.front();
    const Value digit = builder.named(builder.remainder(thread, spread.threads), along ? "lane" : "line");
    thread = builder.divide(thread, spread.threads);
    later_steps /= spread.steps();
    const Value own_step = builder.remainder(builder.divide(step, later_steps), spread.steps());
    const Value coordinate = spread.blocked ? digit * spread.steps() + own_step : digit + own_step * spread.threads;
    if (along) {
      result.access = coordinate;
      continue;
    }
    result.position[spread.axis] = coordinate;
    const Condition inside = builder.within(coordinate, tile.begin[spread.axis], tile.end[spread.axis]);
    result.valid = builder.named(builder.both(result.valid, builder.named(inside, "in_box")), "valid");
  }
  return result;
}

void for_each_cell(Builder& builder, const Crew& crew, const std::vector<int64_t>& extents, std::string_view name,
                   const std::function<void(const std::vector<Value>&)>& body) {
  for_each_cell_in_batches(builder, crew, extents, 1, name, [&](const std::vector<Value>& digits, const Condition&) {
    body(digits);
    return [] {};
  });
}

void for_each_cell_in_batches(Builder& builder, const Crew& crew, const std::vector<int64_t>& extents, int batch,
                              std::string_view name,
                              const std::function<Deferred(const std::vector<Value>&, const Condition&)>& start) {
  const int64_t cells = std::reduce(extents.begin(), extents.end(), int64_t{1}, std::multiplies());
  builder.loop(crew.thread, cells, crew.size * batch, name, [&](const Value& first) {
    std::vector<Deferred> ends;
    for (int k = 0; k < batch; ++k) {
      const Value cell = first + k * crew.size;
      const Condition exists = builder.less(cell, cells);
      ends.push_back(start(digits_of(builder, cell, {extents.begin(), extents.end()}), exists));
    }
    for (const Deferred& end : ends) end();
  });
}

Words registers_for(Builder& builder, int bytes, std::string_view name) {
  Words words;
  for (int k = 0; k < ceil_div(bytes, 4); ++k) words.push_back(builder.fresh(ptx::Type::b32, name));
  return words;
}

Words load_cell(const TileMap& tile, const TileMap::Source& source, int bytes, const Condition& needed) {
  Builder& builder = tile.builder;
  Words data = registers_for(builder, bytes, "cell");
  const Condition real = builder.both(needed, !builder.either(source.constant, source.index.bad));
  if (!real.always()) tile.fill(data, source);
  builder.emit(ptx::Load{data, builder.address(ptx::Space::global, source.address), bytes, true}, real);
  return data;
}

}  // namespace ptxdma::lower
