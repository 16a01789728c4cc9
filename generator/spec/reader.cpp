#include "spec/reader.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "ptxdma/arguments.hpp"
#include "ptxdma/detail/blaming.hpp"
#include "ptxdma/detail/expansion_budget.hpp"
#include "spec/feed_reader.hpp"
#include "spec/footprints.hpp"
#include "spec/names.hpp"
#include "spec/schedule_reader.hpp"
#include "spec/transfer_reader.hpp"

namespace ptxdma {
namespace {

constexpr size_t kLargestFile = size_t{1} << 20;
constexpr size_t kMostTransfers = 256;
/// Every pair of boxes is checked for overlap.
constexpr size_t kMostFootprints = 2048;

void read_transfers(const Field& list, Scope& scope, Spec& spec) {
  const std::vector<Field> items = list.items();
  if (items.empty() || items.size() > kMostTransfers) {
    list.fail(fmt::format("there are {} transfers; give 1 to {}", items.size(), kMostTransfers));
  }
  std::vector<Footprint>& footprints = spec.signature.footprints;
  for (const Field& item : items) {
    const Transfer& transfer = spec.transfers.emplace_back(item.blame([&] { return read_transfer(item, scope); }));
    for (Footprint& footprint : item.blame([&] { return footprints_of(transfer, item.path()); })) {
      footprints.push_back(std::move(footprint));
    }
    if (footprints.size() > kMostFootprints) {
      item.fail(fmt::format("the transfers touch more than {} boxes in all; split the spec", kMostFootprints));
    }
  }
}

AnySpec read_document(std::string_view json) {
  if (json.size() > kLargestFile) throw InputError("a spec is limited to 1 MiB; check that this is the right file");
  const Field root = Field::parse(json);
  const ExpansionBudget budget;
  root.allow_keys({"name", "description", "$schema", "sizes", "transfers", "schedule", "loop", "kernel"});
  if (has_feeds(root)) return read_feeds(root);
  refuse_feed_keys(root, {"loop", "kernel"});

  Spec spec;
  Scope scope(spec.signature);
  spec.name = read_kernel_name(root.get("name", R"("my_kernel")"));
  if (const auto sizes = root.find("sizes")) scope.declare_sizes(*sizes);
  read_transfers(root.get("transfers", R"([{"dtype": "f32", "shape": [1024], "src": "x", "dst": "y"}])"), scope, spec);
  if (const auto schedule = root.find("schedule")) spec.schedule = read_schedule(*schedule);
  check_sizes(spec.signature, typical_sizes(spec.signature));
  return spec;
}

Spec only_moves(AnySpec spec, std::string_view origin) {
  if (auto* moves = std::get_if<Spec>(&spec)) return std::move(*moves);
  throw InputError(fmt::format(
      R"({}: transfers: "shared" is reserved for feeds, which run inside a kernel of yours; use gen, check or explain)",
      origin));
}

}  // namespace

Spec read_spec(std::string_view json, std::string_view origin) {
  return only_moves(read_any_spec(json, origin), origin);
}
Spec read_spec_file(const std::filesystem::path& file) { return only_moves(read_any_spec_file(file), file.string()); }

AnySpec read_any_spec(std::string_view json, std::string_view origin) {
  return blaming(origin, [&] { return read_document(json); });
}

AnySpec read_any_spec_file(const std::filesystem::path& file) {
  // One byte past the limit is enough to refuse a file, however long it is.
  std::string text(kLargestFile + 1, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(text.data(), std::ssize(text));
  if (!stream.is_open() || stream.bad()) {
    throw InputError(
        fmt::format("{}: cannot be read ({}); give the path of a JSON spec", file.string(), std::strerror(errno)));
  }
  text.resize(stream.gcount());
  return read_any_spec(text, file.string());
}

}  // namespace ptxdma
