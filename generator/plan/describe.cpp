#include "plan/describe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "plan/engines.hpp"

namespace ptxdma::plan {
namespace {

using Lines = std::vector<std::string>;

template <typename Items, typename Text>
std::string listed(const Items& items, std::string_view separator, Text text) {
  Lines parts;
  for (const auto& item : items) parts.push_back(text(item));
  return fmt::format("{}", fmt::join(parts, separator));
}

/// In CudaDMA's terms.
std::string pattern_of(const Transfer& transfer, const Variant& variant) {
  Lines patterns;
  if (transfer.src.index || transfer.dst.index) patterns.emplace_back("indirect");
  if (std::ranges::any_of(transfer.halo.radius, [](Halo::Radius r) { return r.before + r.after > 0; }))
    patterns.emplace_back("halo");
  if (!patterns.empty()) return fmt::format("{}", fmt::join(patterns, " and "));
  const auto strided = [&](const BoxPlan& box) { return box.box->transfer == &transfer && box.layout.rank() > 1; };
  return std::ranges::any_of(variant.boxes, strided) ? "strided" : "sequential";
}

std::string describe(const Team& team) {
  const std::string warps = team.specialized
                                ? fmt::format("{} DMA warps and {} consumer warps", team.dma_warps, team.consumer_warps)
                                : fmt::format("{} warps that each load and store", team.dma_warps);
  return fmt::format("Schedule: {}; bytes_per_thread {}, stages {}, tiles_per_block {}.", warps, team.bytes_per_thread,
                     team.stages, team.tiles_per_block);
}

void describe(const BoxPlan& plan, Lines& lines) {
  const Tile& tile = plan.tile;
  lines.push_back(fmt::format("  {:>4} {:>14} {:>14} {:>14} {:>6} {:>7}", "axis", "extent", "source step", "dest. step",
                              "tile", "pitch"));
  for (int k = plan.layout.rank() - 1; k >= 0; --k) {
    const Axis& axis = plan.box->axes[k];
    lines.push_back(fmt::format("  {:>4} {:>14} {:>14} {:>14} {:>6} {:>7}{}{}{}", k, axis.extent.str(),
                                axis.src_stride.str(), axis.dst_stride.str(), tile.extent[k], plan.shared.pitch[k],
                                axis.padded ? "  padded" : "", axis.src_indexed ? "  gathered" : "",
                                axis.dst_indexed ? "  scattered" : ""));
  }
  const auto threads = [](const Sweep& sweep) {
    return fmt::format("{} threads, {} steps",
                       listed(sweep, " x ", [](const Spread& s) { return std::to_string(s.threads); }),
                       steps_of(sweep));
  };
  lines.push_back(fmt::format("  Load rows of {} bytes in {}-byte chunks ({}); {}store them {} bytes at a time.",
                              tile.row_bytes, plan.load.chunk, threads(plan.load.sweep),
                              plan.load.realigns ? "shift and " : "", plan.load.store));
  if (plan.load.engine != Engine::ldg)
    lines.push_back(fmt::format("  The {} engine copies them, without registers.", name_of(plan.load.engine)));
  if (plan.shared.skew_bytes != 0) {
    lines.push_back(fmt::format("  Skew shared memory by {} bytes every {} positions of axis {}.",
                                plan.shared.skew_bytes, plan.shared.skew_period, plan.shared.skew_axis));
  }
  lines.push_back(fmt::format("  Store runs of {} bytes in {}-byte words ({}), from {}-byte pieces{}.", tile.run_bytes,
                              plan.store.word, threads(plan.store.sweep), plan.store.piece,
                              plan.store.table ? " found by a table" : ""));
  if (const int period = plan.store.rotation_period)
    lines.push_back(fmt::format("  Rotate the order in which pieces are read every {} lanes.", period));
  for (const int k : tile.pulled_halos) lines.push_back(fmt::format("  Make up the halo of axis {} while storing.", k));
  if (tile.pulled_gather) {
    lines.push_back(fmt::format("  Load all {} cells of axis {}, and gather from them while storing.",
                                plan.layout.axes[*tile.pulled_gather].src_rows, *tile.pulled_gather));
  }
  if (tile.lead > 0)
    lines.push_back(fmt::format("  Cut runs at sectors, loading {} more positions of axis {}.", tile.lead, tile.cut));
  if (!std::ranges::is_sorted(tile.order.axes)) {
    const auto axis = [&](int k) {
      return k == tile.order.banded_axis ? fmt::format("{} (in bands of {})", k, tile.order.band) : std::to_string(k);
    };
    lines.push_back(fmt::format("  For the L2 cache, take tiles along axes {}.", listed(tile.order.axes, ", ", axis)));
  }
  if (tile.seams) lines.emplace_back("  Write the sectors in which runs meet straight from the source.");
  if (plan.store.prefetch) lines.emplace_back("  Prefetch the sectors that the destination covers in part.");
}

}  // namespace

std::string describe(const Assumptions& version, const Assumptions& general) {
  Lines conditions;
  for (const auto& [name, multiple] : version.multiples) {
    if (version.values.contains(name)) {
      conditions.push_back(fmt::format("{} = {}", name, version.values.at(name)));
    } else if (multiple > general.multiples.at(name)) {
      conditions.push_back(fmt::format("{} % {} = 0", name, multiple));
    }
  }
  if (!version.narrow.empty()) conditions.emplace_back("inner extents and strides below 2^30");
  if (conditions.empty()) return "A last version serves all other arguments.";
  return fmt::format("A version for {}.", fmt::join(conditions, ", "));
}

std::vector<std::string> describe(const Spec& spec, const Plan& plan) {
  const Variant& usual = plan.variants.front();
  Lines lines{describe(plan.team)};
  for (const Variant& variant : plan.variants) {
    if (plan.variants.size() == 1) break;
    lines.push_back(describe(variant.assumptions, plan.variants.back().assumptions) +
                    (&variant == &usual ? " Its plan is below." : ""));
  }
  for (const Transfer& transfer : spec.transfers) {
    lines.emplace_back();
    lines.push_back(fmt::format("Transfer {}, {}: {} [{}] from {} to {}, axes in the order [{}].",
                                &transfer - spec.transfers.data(), pattern_of(transfer, usual), transfer.dtype,
                                listed(transfer.shape, ", ", [](const Polynomial& extent) { return extent.str(); }),
                                transfer.src.buffer, transfer.dst.buffer, fmt::join(transfer.permute, ", ")));
    for (const BoxPlan& box : usual.boxes) {
      if (box.box->transfer != &transfer) continue;
      lines.push_back(fmt::format("  Box {}, in bytes:", &box - usual.boxes.data()));
      describe(box, lines);
    }
  }
  return lines;
}

}  // namespace ptxdma::plan
