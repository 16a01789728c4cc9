#include "spec/loop_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spec/names.hpp"

namespace ptxdma {
namespace {

/// A block counts its steps in 32 bits, extra ones included.
constexpr int64_t kMostSteps = int64_t{1} << 30;

using Axes = std::vector<Loop::Axis>;

std::vector<Field> axis_names(const Field& transfer, const Feed& feed) {
  return transfer.get("axes", R"(["row", "column"])").one_per_axis(feed.tile.size());
}

int place_of(const Axes& axes, const Field& name) {
  Words names;
  for (const Loop::Axis& axis : axes) names.push_back(axis.name);
  return static_cast<int>(name.choice(names));
}

Axes named_axes(const std::vector<Field>& transfers, const std::vector<Feed>& feeds) {
  Axes axes;
  for (size_t number = 0; number < feeds.size(); ++number) {
    const Feed& feed = feeds[number];
    const std::vector<Field> names = axis_names(transfers[number], feed);
    for (int k = 0; k < feed.rank(); ++k) {
      const Loop::Axis own{names[k].string(), feed.transfer.shape[k], feed.tile[k]};
      check_identifier(own.name, names[k]);
      if (std::ranges::count(names, own.name, &Field::string) > 1) names[k].refuse("names two axes; rename one");
      const auto known = std::ranges::find(axes, own.name, &Loop::Axis::name);
      if (known == axes.end()) {
        axes.push_back(own);
      } else if (names[k].blame([&] { return known->extent * own.tile != own.extent * known->tile; })) {
        names[k].refuse(
            fmt::format("has {} cells in tiles of {} here, but {} in tiles of {} before; give both as many tiles",
                        own.extent.str(), own.tile, known->extent.str(), known->tile));
      }
    }
  }
  return axes;
}

void put_grid_first(const Field& grid, Axes& axes) {
  int placed = 0;
  for (const Field& name : grid.items()) {
    const int place = place_of(axes, name);
    if (place < placed) name.refuse("is listed twice; keep one");
    axes[place].chunk = 1;
    std::rotate(axes.begin() + placed++, axes.begin() + place, axes.begin() + place + 1);
  }
}

void attach(const Field& transfer, Feed& feed, const Loop& loop) {
  for (const Field& name : axis_names(transfer, feed)) feed.axes.push_back(place_of(loop.axes, name));
  for (int k = 0; k < feed.rank(); ++k) {
    if (feed.axes[k] == loop.walked && feed.tile[k] == 1) feed.streamed_axis = k;
  }
  for (int place = 0; place < std::ssize(loop.axes) && !feed.loads(); ++place) {
    if (!loop.axes[place].chunk || std::ranges::contains(feed.axes, place)) continue;
    transfer.find("axes")->refuse(
        fmt::format(R"(lacks the grid's axis "{}", so several blocks would store one tile; take it out of the grid, )"
                    R"(or list the buffer in kernel.params and add to it atomically)",
                    loop.axes[place].name));
  }
}

}  // namespace

Loop read_loop(const Field& field, const std::vector<Field>& transfers, std::vector<Feed>& feeds, Scope& scope) {
  field.allow_keys({"grid", "walk", "chunk"});
  Loop loop{named_axes(transfers, feeds)};
  put_grid_first(field.get("grid", R"(["row"])"), loop.axes);
  if (const auto walk = field.find("walk")) loop.walked = place_of(loop.axes, *walk);
  if (loop.walked && loop.axes[*loop.walked].chunk) {
    loop.axes[*loop.walked].chunk = field.get("chunk", "8").integer(1, kMostSteps);
  } else if (const auto chunk = field.find("chunk")) {
    chunk->refuse(R"(needs an axis that is both the "walk" and in the "grid"; list it in both, or remove "chunk")");
  }

  for (int place = 0; place < std::ssize(loop.axes); ++place) {
    const Loop::Axis& axis = loop.axes[place];
    if (axis.chunk) continue;
    const int64_t most = axis.tile * (place == loop.walked ? kMostSteps : 1);
    scope.require({most - axis.extent,
                   fmt::format(R"({}: a block covers {} cells of axis "{}", which has {}; add the axis to "grid")",
                               field.path(), most, axis.name, axis.extent.str()),
                   {}});
  }
  for (size_t number = 0; number < feeds.size(); ++number) attach(transfers[number], feeds[number], loop);
  return loop;
}

}  // namespace ptxdma
