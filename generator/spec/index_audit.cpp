#include <fmt/format.h>

#include <algorithm>

#include "ptxdma/detail/placement.hpp"
#include "spec/bound_transfer.hpp"
#include "spec/footprints.hpp"
#include "spec/reference.hpp"

namespace ptxdma {
namespace {

struct ChosenRow {
  int64_t row = 0;
  int64_t position = 0;
  friend auto operator<=>(const ChosenRow&, const ChosenRow&) = default;
};
using Rows = std::span<const ChosenRow>;

/// Goes along one indexed axis. Returns the rows that are really touched, sorted, and notes the errors.
std::vector<ChosenRow> chosen_rows(const BoundTransfer& transfer, bool written, std::vector<IndexStatus>& errors) {
  const auto& [index, axis] = written ? *transfer.scatter() : *transfer.gather();
  std::vector<ChosenRow> rows;
  for (int64_t coordinate = 0; coordinate < transfer.padded_extent(axis); ++coordinate) {
    const BoundTransfer::Step step = transfer.step(axis, coordinate);
    const std::optional<int64_t> position = written ? coordinate : step.position;
    if (!position || !transfer.keeps_some_cell(axis, step)) continue;
    if (const std::optional<int64_t> row = index.row(*position)) {
      if (step.content != BoundTransfer::Content::untouched) rows.push_back({*row, *position});
    } else if (index.spec().out_of_range == OutOfRange::error) {
      errors.push_back({1, static_cast<uint32_t>(index.spec().site), index.entry(*position), index.value(*position)});
    }
  }
  std::ranges::sort(rows);
  return rows;
}

/// A view with the rows that its index chose. A plain view counts as one row.
struct ChosenView {
  size_t transfer = 0;
  Placement placed;
  std::vector<ChosenRow> rows;

  const Footprint& footprint() const { return *placed.footprint; }
  std::string name(const ChosenRow& chosen) const {
    if (!placed.indexed_axis) return footprint().path;
    return fmt::format("row {} of {} (position {})", chosen.row, footprint().path, chosen.position);
  }
};

using Collision = std::optional<std::pair<ChosenRow, ChosenRow>>;

/// Halves the lists until their hulls come apart, which costs about one overlap test per row.
Collision find_collision(const Placement& a, Rows a_rows, const Placement& b, Rows b_rows) {
  const ByteBox a_hull = a.rows(a_rows.front().row, a_rows.back().row);
  const ByteBox b_hull = b.rows(b_rows.front().row, b_rows.back().row);
  if (OverlapSearch().between(a_hull, b_hull) == Overlap::no) return std::nullopt;
  if (a_rows.size() == 1 && b_rows.size() == 1) return std::pair(a_rows.front(), b_rows.front());
  if (a_rows.size() >= b_rows.size()) {
    const size_t half = a_rows.size() / 2;
    const Collision found = find_collision(a, a_rows.first(half), b, b_rows);
    return found ? found : find_collision(a, a_rows.subspan(half), b, b_rows);
  }
  const size_t half = b_rows.size() / 2;
  const Collision found = find_collision(a, a_rows, b, b_rows.first(half));
  return found ? found : find_collision(a, a_rows, b, b_rows.subspan(half));
}

Collision find_self_collision(const Placement& view, Rows rows) {
  if (const auto repeat = std::ranges::adjacent_find(rows, {}, &ChosenRow::row); repeat != rows.end()) {
    return std::pair(repeat[0], repeat[1]);
  }
  if (OverlapSearch().within(view.box) == Overlap::no) return std::nullopt;
  // The stride is so short that distinct rows can meet.
  for (size_t k = 1; k < rows.size(); ++k) {
    if (const Collision found = find_collision(view, rows.first(k), view, rows.subspan(k, 1))) return found;
  }
  return std::nullopt;
}

std::optional<std::string> describe_collision(const ChosenView& a, const ChosenView& b) {
  if (a.footprint().buffer != b.footprint().buffer || !(a.placed.indexed_axis || b.placed.indexed_axis))
    return std::nullopt;
  const Collision found =
      &a == &b ? find_self_collision(a.placed, a.rows) : find_collision(a.placed, a.rows, b.placed, b.rows);
  if (!found) return std::nullopt;
  return fmt::format("{} collides with {} in '{}'; such elements get one of the values involved", a.name(found->first),
                     b.name(found->second), a.footprint().buffer);
}

void add_views(size_t number, const std::vector<Footprint>& footprints, const BoundTransfer& transfer,
               const SizeValues& sizes, std::vector<ChosenView>& views, std::vector<IndexStatus>& errors) {
  std::string_view last_indexed;
  for (const Footprint& footprint : footprints) {
    // An indexed view is taken whole, which is its first footprint; a plain one by the parts it touches.
    const bool indexed = std::ranges::any_of(footprint.axes, &Footprint::Axis::indexed);
    if (indexed ? footprint.path == last_indexed : footprint.span_only) continue;
    if (indexed) last_indexed = footprint.path;
    std::vector<ChosenRow> rows =
        indexed ? chosen_rows(transfer, footprint.written, errors) : std::vector<ChosenRow>(1);
    if (!rows.empty()) views.push_back({number, place(footprint, sizes).value(), std::move(rows)});
  }
}

}  // namespace

IndexAudit audit_indices(const Spec& spec, const SizeValues& sizes, const HostBuffers& buffers) {
  check_buffers(spec.signature, sizes, buffers);
  IndexAudit audit;
  std::vector<std::vector<Footprint>> footprints(spec.transfers.size());
  std::vector<ChosenView> views;
  for (size_t number = 0; number < spec.transfers.size(); ++number) {
    const BoundTransfer transfer(spec.transfers[number], spec.signature, sizes, buffers);
    if (transfer.empty()) continue;
    footprints[number] = footprints_of(spec.transfers[number], fmt::format("transfers[{}]", number));
    add_views(number, footprints[number], transfer, sizes, views, audit.errors);
  }

  // Pages and halos bring several positions to one entry of a table.
  const auto entry = [](const IndexStatus& status) { return std::pair(status.site, status.position); };
  std::ranges::sort(audit.errors, {}, entry);
  audit.errors.erase(std::ranges::unique(audit.errors, {}, entry).begin(), audit.errors.end());

  std::optional<size_t> last_reported;
  for (const ChosenView& view : views) {
    if (!view.footprint().written) continue;
    for (const ChosenView& other : views) {
      if (view.transfer == last_reported) break;
      if (std::optional<std::string> line = describe_collision(view, other)) {
        audit.collisions.push_back(std::move(*line));
        last_reported = view.transfer;
      }
    }
  }
  return audit;
}

}  // namespace ptxdma
