#include "spec/feed_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ptxdma/arguments.hpp"
#include "spec/footprints.hpp"
#include "spec/loop_reader.hpp"
#include "spec/names.hpp"
#include "spec/schedule_reader.hpp"
#include "spec/transfer_reader.hpp"
#include "spec/view_reader.hpp"

namespace ptxdma {
namespace {

constexpr size_t kMostFeeds = 32;
/// No block has more bytes of shared memory.
constexpr int64_t kLargestTile = 1 << 18;

bool is_shared(const Field& transfer, std::string_view side) {
  const auto view = transfer.is_object() ? transfer.find(side) : std::nullopt;
  return view && view->is_string() && view->string() == kShared;
}

void check_halo(const Field& field, const Feed& feed) {
  if (!feed.loads()) field.refuse("applies only to a feed into shared memory; remove it");
  for (const std::string_view key : {"corners", "interior"}) {
    if (const auto part = field.find(key); part && !part->boolean()) {
      part->refuse("would leave stale cells in the tile; remove it");
    }
  }
  for (const auto [before, after] : feed.transfer.halo.radius) {
    if (before + after > kLargestTile) field.find("radius")->refuse("is more than shared memory holds; lower it");
  }
}

Schedule read_feed_schedule(const Field& owner, const Schedule& inherited) {
  const auto field = owner.find("schedule");
  if (!field) return inherited;
  for (const std::string_view key : {"tiles_per_block", "run_bytes", "store_bytes"}) {
    if (const auto value = field->find(key)) value->refuse(R"(is for moves; a feed has its "tile" and loop.chunk)");
  }
  Schedule schedule = read_schedule(*field);
  const auto inherit = [&](auto... keys) {
    ((schedule.*keys = schedule.*keys ? schedule.*keys : inherited.*keys), ...);
  };
  inherit(&Schedule::engine, &Schedule::specialized, &Schedule::dma_warps, &Schedule::consumer_warps,
          &Schedule::bytes_per_thread, &Schedule::stages, &Schedule::load_cache, &Schedule::store_cache);
  return schedule;
}

/// Puts every axis in the order of shared memory, which leaves the permutation to the view's strides.
void absorb_permutation(Transfer& transfer, bool loads) {
  const Transfer given = transfer;
  View& view = loads ? transfer.src : transfer.dst;
  const View& given_view = loads ? given.src : given.dst;
  for (int k = 0; k < std::ssize(given.permute); ++k) {
    const auto [own, theirs] = loads ? std::pair(k, given.permute[k]) : std::pair(given.permute[k], k);
    view.strides[own] = given_view.strides[theirs];
    if (view.index && given_view.index->axis == theirs) view.index->axis = own;
    if (loads) {
      transfer.shape[own] = given.shape[theirs];
      transfer.halo.radius[own] = given.halo.radius[theirs];
    }
    transfer.permute[k] = k;
  }
}

Feed read_feed(const Field& field, const Schedule& inherited, Scope& scope) {
  const Field source = field.get("src", R"("x")");
  const Field destination = field.get("dst", R"("shared")");
  const bool loads = is_shared(field, "dst");
  if (loads == is_shared(field, "src")) {
    field.fail(R"(in a spec with feeds, each transfer has "shared" on exactly one side; put moves in another spec)");
  }
  field.allow_keys({"description", "name", "dtype", "shape", "src", "dst", "permute", "halo", "tile", "pitch", "axes",
                    "schedule", "group_per_stage"});
  const Field name = field.get("name", R"("x")");
  check_identifier(name.string(), name);
  Feed feed{.name = name.string(), .path = field.path(), .transfer = read_cells(field, scope)};
  Transfer& transfer = feed.transfer;
  (loads ? transfer.dst : transfer.src).buffer = kShared;
  if (const auto halo = field.find("halo")) check_halo(*halo, feed);
  if (loads) {
    transfer.src = read_source(source, transfer, scope);
    if (transfer.src.index && transfer.src.index->out_of_range == OutOfRange::skip) {
      source.find("index")->find("out_of_range")->refuse(R"(would leave stale cells in the tile; use "zero")");
    }
  } else {
    transfer.dst = read_destination(destination, transfer, scope);
  }
  absorb_permutation(transfer, loads);

  for (const Field& extent : field.get("tile", "[16, 128]").one_per_axis(transfer.shape.size())) {
    feed.tile.push_back(extent.integer(1, kLargestTile));
  }
  if (const auto pitch = field.find("pitch")) feed.pitch = pitch->integer(1, kLargestTile);
  if (const auto groups = field.find("group_per_stage")) feed.group_per_stage = groups->boolean();
  feed.schedule = read_feed_schedule(field, inherited);
  if (const auto own = field.find("schedule"); own && !loads && own->find("engine")) {
    own->find("engine")->refuse("chooses how to load, and this feed stores; remove it");
  }
  if (feed.schedule.consumer_warps != inherited.consumer_warps) {
    field.find("schedule")->find("consumer_warps")->refuse("is shared by all feeds; move it to the spec's schedule");
  }
  return feed;
}

UserKernel read_kernel(const Field& field, Scope& scope, FeedSpec& spec) {
  field.allow_keys({"source", "compute_warps", "blocks_per_sm", "params"});
  UserKernel kernel{field.get("source", R"("my_kernel.cu")").string()};
  if (const auto warps = field.find("compute_warps")) spec.compute_warps = static_cast<int>(warps->integer(1, 32));
  if (const auto blocks = field.find("blocks_per_sm")) kernel.blocks_per_sm = static_cast<int>(blocks->integer(1, 32));
  const auto params = field.find("params");
  for (const Field& param : params ? params->items() : std::vector<Field>()) {
    param.allow_keys({"buffer", "dtype", "shape", "written"});
    const Field buffer = param.get("buffer", R"("y")");
    const bool written = param.find("written") && param.find("written")->boolean();
    Transfer whole = read_cells(param, scope);
    whole.src = read_source(buffer, whole, scope);
    if (written) scope.use_buffer(buffer, Access::write, whole.element_bytes);
    Footprint footprint = param.blame([&] { return footprints_of(whole, param.path()).front(); });
    footprint.path = param.path();
    footprint.written = written;
    spec.signature.footprints.push_back(std::move(footprint));
    kernel.params.push_back({whole.src.buffer, whole.dtype});
  }
  return kernel;
}

/// Each tile is stored by the block that loaded it, and only then.
bool stores_back(const Feed& load, const Feed& store) {
  const View& from = load.transfer.src;
  const View& to = store.transfer.dst;
  const auto has_cells = [](const Halo::Radius& radius) { return radius.before + radius.after > 0; };
  return !store.loads() && from.buffer == to.buffer && from.strides == to.strides && from.offset == to.offset &&
         !from.index && !to.index && load.transfer.shape == store.transfer.shape && load.tile == store.tile &&
         load.axes == store.axes && load.transfer.element_bytes == store.transfer.element_bytes &&
         load.transfer.halo.boundary == Boundary::constant &&
         std::ranges::none_of(load.transfer.halo.radius, has_cells);
}

void add_footprints(const std::vector<Field>& transfers, FeedSpec& spec) {
  for (size_t number = 0; number < transfers.size(); ++number) {
    const Feed& feed = spec.feeds[number];
    // The store's footprint stands for both.
    if (feed.loads() && std::ranges::any_of(spec.feeds, [&](const Feed& other) { return stores_back(feed, other); })) {
      continue;
    }
    for (Footprint& footprint : transfers[number].blame([&] { return footprints_of(feed.transfer, feed.path); })) {
      spec.signature.footprints.push_back(std::move(footprint));
    }
  }
}

}  // namespace

bool has_feeds(const Field& root) {
  const auto list = root.is_object() ? root.find("transfers") : std::nullopt;
  return list && list->is_list() && std::ranges::any_of(list->items(), [](const Field& transfer) {
           return is_shared(transfer, "src") || is_shared(transfer, "dst");
         });
}

FeedSpec read_feeds(const Field& root) {
  FeedSpec spec{read_kernel_name(root.get("name", R"("my_kernel")"))};
  Scope scope(spec.signature);
  if (const auto sizes = root.find("sizes")) scope.declare_sizes(*sizes);
  const Schedule schedule = read_feed_schedule(root, {});
  spec.compute_warps = schedule.consumer_warps.value_or(spec.compute_warps);

  const std::vector<Field> transfers = root.find("transfers")->items();
  if (transfers.size() > kMostFeeds) {
    root.find("transfers")->fail(fmt::format("there are {} feeds; give 1 to {}", transfers.size(), kMostFeeds));
  }
  for (const Field& transfer : transfers) {
    const Feed& feed = spec.feeds.emplace_back(read_feed(transfer, schedule, scope));
    if (std::ranges::count(spec.feeds, feed.name, &Feed::name) > 1) {
      transfer.find("name")->refuse("names two feeds; rename one");
    }
    if (const auto axes = transfer.find("axes"); axes && !root.find("loop")) {
      axes->refuse(R"(serves only a "loop"; add one, or remove the names)");
    }
  }
  if (const auto loop = root.find("loop")) spec.loop = read_loop(*loop, transfers, spec.feeds, scope);
  add_footprints(transfers, spec);
  if (const auto kernel = root.find("kernel")) {
    if (!spec.loop) kernel->fail(R"(a kernel gets its grid from the "loop"; add one)");
    if (const auto warps = kernel->find("compute_warps"); warps && schedule.consumer_warps) {
      warps->refuse("says what schedule.consumer_warps says; keep one");
    }
    spec.kernel = read_kernel(*kernel, scope, spec);
  }
  check_sizes(spec.signature, typical_sizes(spec.signature));
  return spec;
}

}  // namespace ptxdma
