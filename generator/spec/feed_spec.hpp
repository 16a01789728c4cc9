#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "spec/spec.hpp"

namespace ptxdma {

/// What a feed calls its side in shared memory. That view has no strides.
inline constexpr std::string_view kShared = "shared";

/// A transfer between global and shared memory, a tile at a time.
struct Feed {
  std::string name;
  /// Where the spec names it.
  std::string path;
  Transfer transfer;
  std::vector<int64_t> tile;
  /// Elements from one row of the tile to the next, if the spec fixes it.
  std::optional<int64_t> pitch;
  /// Per axis, its place in Loop::axes. Empty without a loop.
  std::vector<int> axes;
  /// The walked axis, if the tile is one cell thick on it: there a halo is extra steps, not cells of the tile.
  std::optional<int> streamed_axis;
  /// Its own keys, and otherwise the spec's.
  Schedule schedule;
  bool group_per_stage = false;

  bool loads() const { return transfer.dst.buffer == kShared; }
  const View& view() const { return loads() ? transfer.src : transfer.dst; }
  int rank() const { return static_cast<int>(tile.size()); }
  /// The part of the halo that a tile holds.
  Halo::Radius surround(int axis) const { return axis == streamed_axis ? Halo::Radius{} : transfer.halo.radius[axis]; }
  /// The part that is extra steps.
  Halo::Radius stream(int axis) const { return axis == streamed_axis ? transfer.halo.radius[axis] : Halo::Radius{}; }
};

/// The tiles of a launch, and their division among blocks.
struct Loop {
  struct Axis {
    std::string name;
    Polynomial extent;
    int64_t tile = 1;
    /// How many of its tiles one block takes; with none, all of them.
    std::optional<int64_t> chunk;
  };
  /// Those of the grid come first, from the slowest.
  std::vector<Axis> axes;
  std::optional<int> walked;
};

/// A buffer that the user's code reaches by itself.
struct KernelParam {
  std::string buffer;
  std::string dtype;
};

struct UserKernel {
  /// As the spec spells it: relative to the spec's folder.
  std::filesystem::path source;
  std::optional<int> blocks_per_sm;
  std::vector<KernelParam> params;
};

/// A spec whose transfers are feeds.
struct FeedSpec {
  std::string name;
  std::vector<Feed> feeds;
  int compute_warps = 4;
  std::optional<Loop> loop;
  std::optional<UserKernel> kernel;
  Signature signature;
};

}  // namespace ptxdma
