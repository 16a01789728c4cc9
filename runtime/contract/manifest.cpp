#include "ptxdma/manifest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>
#include <set>

#include "ptxdma/errors.hpp"
#include "ptxdma/launch_limits.hpp"

namespace ptxdma {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;
constexpr int kMaxDepth = 8;

struct Range {
  int64_t min = -kLargestValue;
  int64_t max = kLargestValue;
};
constexpr Range kPositive{.min = 1};

// Each record's keys are listed once; `field` is a Writer or a Reader.

void fields(auto& field, BufferParam& buffer) {
  field("name", buffer.name);
  field("align", buffer.align, kPositive);
  field("read", buffer.read);
  field("written", buffer.written);
}

void fields(auto& field, SizeParam& size) {
  field("name", size.name);
  field("typical", size.typical);
  field("min", size.min);
  field("max", size.max);
  field("multiple_of", size.multiple_of, kPositive);
}

void fields(auto& field, Footprint::Axis& axis) {
  field("extent", axis.extent);
  field("stride", axis.stride);
  field("indexed", axis.indexed);
  field("start", axis.start);
  field("block", axis.block, kPositive);
}

void fields(auto& field, Footprint& footprint) {
  field("path", footprint.path);
  field("buffer", footprint.buffer);
  field("written", footprint.written);
  field("element_bytes", footprint.element_bytes, kPositive);
  field("offset", footprint.offset);
  field("axes", footprint.axes);
  field("unless_zero", footprint.unless_zero);
  field("span_only", footprint.span_only);
}

void fields(auto& field, Requirement& requirement) {
  field("value", requirement.value);
  field("message", requirement.message);
  field("unless_zero", requirement.unless_zero);
}

void fields(auto& field, IndexSite& site) {
  field("path", site.path);
  field("buffer", site.buffer);
  field("extent", site.extent);
  field("signed", site.is_signed);
  field("block", site.block, kPositive);
}

void fields(auto& field, GridShare::Axis& axis) {
  field("extent", axis.extent);
  field("tile", axis.tile, kPositive);
}

void fields(auto& field, GridShare& share) {
  field("axes", share.axes);
  field("tiles_per_block", share.tiles_per_block, kPositive);
}

/// `params`, the grid and `block` have shapes of their own, and are not listed here.
void header_fields(auto& field, Manifest& manifest) {
  field("entry", manifest.entry);
  field("arch", manifest.arch, Range{1, 9999});
  field("ptx_version", manifest.ptx_version, Range{1, 9999});
  field("shared_bytes", manifest.shared_bytes, Range{0, 1 << 24});
}

void rule_fields(auto& field, Signature& signature) {
  field("requirements", signature.requirements);
  field("footprints", signature.footprints);
  field("index_sites", signature.index_sites);
}

struct Writer {
  Json object = Json::object();

  void operator()(const char* key, auto& value, Range /*allowed*/ = {}) { object[key] = to_json(value); }

  static Json to_json(Polynomial& value) { return value.constant() ? Json(*value.constant()) : Json(value.str()); }

  template <class T>
  static Json to_json(std::vector<T>& values) {
    Json list = Json::array();
    for (T& value : values) list.push_back(to_json(value));
    return list;
  }

  template <class T>
  static Json to_json(T& value) {
    if constexpr (std::is_aggregate_v<T>) {
      Writer record;
      fields(record, value);
      return record.object;
    } else {
      return value;
    }
  }
};

template <class Param>
Json write_param(const char* kind, Param& param) {
  Writer record;
  record.object["kind"] = kind;
  fields(record, param);
  return record.object;
}

/// One key to a line, and one record of a list to a line.
std::string layout(const Json& manifest) {
  std::vector<std::string> lines;
  for (const auto& item : manifest.items()) {
    const Json& value = item.value();
    std::string text = value.dump();
    if (value.is_array() && !value.empty() && value.front().is_object()) {
      std::vector<std::string> records;
      for (const Json& record : value) records.push_back(record.dump());
      text = fmt::format("[\n    {}\n  ]", fmt::join(records, ",\n    "));
    }
    lines.push_back(fmt::format("  \"{}\": {}", item.key(), text));
  }
  return fmt::format("{{\n{}\n}}\n", fmt::join(lines, ",\n"));
}

[[noreturn]] void refuse(std::string_view path, std::string_view problem) {
  throw InputError(fmt::format("manifest: {}: {}; generate the module again with `ptxdma gen`", path, problem));
}

void expect(bool holds, const Json& value, std::string_view path, std::string_view wanted) {
  constexpr size_t kShown = 60;
  if (!holds) refuse(path, fmt::format("{} is not {}", value.dump(-1, ' ', true).substr(0, kShown), wanted));
}

int64_t read_integer(const Json& value, std::string_view path, Range allowed) {
  const bool fits = value.is_number_unsigned() ? value.get<uint64_t>() <= INT64_MAX : value.is_number_integer();
  expect(fits && value.get<int64_t>() >= allowed.min && value.get<int64_t>() <= allowed.max, value, path,
         fmt::format("an integer from {} to {}", allowed.min, allowed.max));
  return value.get<int64_t>();
}

/// Reads one JSON object. Expressions may name only `sizes`.
class Reader {
 public:
  Reader(const Json& object, std::string path, const std::vector<SizeParam>& sizes)
      : object_(object), path_(std::move(path)), sizes_(sizes) {
    expect(object.is_object(), object, path_, "an object");
  }

  template <class T>
  void operator()(const char* key, T& value, Range allowed = {}) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      value = static_cast<T>(read_integer(take(key), path_of(key), allowed));
    } else {
      read(take(key), path_of(key), value);
    }
  }

  const Json& take(const char* key) {
    if (!object_.contains(key)) refuse(path_, fmt::format("key \"{}\" is missing", key));
    taken_.insert(key);
    return object_.at(key);
  }

  void refuse_other_keys() const {
    for (const auto& item : object_.items()) {
      if (!taken_.contains(item.key())) refuse(path_, fmt::format("key \"{}\" does not belong here", item.key()));
    }
  }

 private:
  std::string path_of(const char* key) const { return fmt::format("{}.{}", path_, key); }

  static void read(const Json& json, const std::string& path, bool& value) {
    expect(json.is_boolean(), json, path, "true or false");
    value = json.get<bool>();
  }

  static void read(const Json& json, const std::string& path, std::string& value) {
    expect(json.is_string(), json, path, "a string");
    value = json.get<std::string>();
  }

  void read(const Json& json, const std::string& path, Polynomial& value) const {
    if (!json.is_string()) {
      value = read_integer(json, path, {INT64_MIN, INT64_MAX});
      return;
    }
    try {
      value = Polynomial::parse(json.get<std::string>());
    } catch (const InputError& error) {
      refuse(path, error.what());
    }
    for (const auto& term : value.terms()) {
      for (const std::string& name : term.first) {
        if (!std::ranges::contains(sizes_, name, &SizeParam::name)) {
          refuse(path, fmt::format("size '{}' is not in params", name));
        }
      }
    }
  }

  template <class T>
  void read(const Json& json, const std::string& path, std::vector<T>& values) const {
    expect(json.is_array(), json, path, "a list");
    values.resize(json.size());
    for (size_t i = 0; i < values.size(); ++i) read(json[i], fmt::format("{}[{}]", path, i), values[i]);
  }

  template <class Record>
  void read(const Json& json, const std::string& path, Record& value) const {
    Reader record(json, path, sizes_);
    fields(record, value);
    record.refuse_other_keys();
  }

  const Json& object_;
  std::string path_;
  const std::vector<SizeParam>& sizes_;
  std::set<std::string> taken_;
};

Json parse(std::string_view text) {
  std::vector<std::set<std::string>> open_objects;
  const auto watch = [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth > kMaxDepth) refuse("$", fmt::format("nested deeper than {} levels", kMaxDepth));
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key && !open_objects.back().insert(value.get<std::string>()).second) {
      refuse("$", fmt::format("key {} appears twice", value.dump()));
    }
    return true;
  };
  try {
    return Json::parse(text, watch);
  } catch (const Json::exception& error) {
    refuse("$", fmt::format("not JSON ({})", error.what()));
  }
}

void read_params(const Json& params, Signature& signature) {
  expect(params.is_array(), params, "$.params", "a list");
  if (params.size() > kMaxKernelParams) refuse("$.params", fmt::format("a kernel takes at most {}", kMaxKernelParams));
  std::set<std::string> names;
  for (size_t i = 0; i < params.size(); ++i) {
    const std::string path = fmt::format("$.params[{}]", i);
    Reader param(params[i], path, signature.sizes);
    const Json& kind = param.take("kind");
    if (kind == "size") {
      fields(param, signature.sizes.emplace_back());
    } else {
      expect(kind == "buffer", kind, path + ".kind", R"("buffer" or "size")");
      if (!signature.sizes.empty()) refuse(path, "buffers must come before sizes");
      fields(param, signature.buffers.emplace_back());
      expect(std::has_single_bit(static_cast<uint64_t>(signature.buffers.back().align)), params[i].at("align"),
             path + ".align", "a power of two");
    }
    param.refuse_other_keys();
    const Json& name = params[i].at("name");
    expect(names.insert(name.get<std::string>()).second, name, path + ".name", "unique");
  }
}

int64_t read_dimensions(const Json& json, const std::string& path, int64_t largest) {
  expect(json.is_array() && json.size() == 3 && json[1] == 1 && json[2] == 1, json, path, "of the form [x, 1, 1]");
  return read_integer(json[0], path + "[0]", {1, largest});
}

void check_buffer_names(const auto& records, std::string_view list, const Signature& signature) {
  for (size_t i = 0; i < records.size(); ++i) {
    if (!std::ranges::contains(signature.buffers, records[i].buffer, &BufferParam::name)) {
      refuse(fmt::format("$.{}[{}].buffer", list, i), fmt::format("buffer '{}' is not in params", records[i].buffer));
    }
  }
}

}  // namespace

std::string write_manifest(const Manifest& manifest) {
  Manifest copy = manifest;  // The lists of fields serve reading too, so they take nothing const.
  Writer root;
  root.object["format"] = kFormat;
  header_fields(root, copy);
  root.object["block"] = {copy.block_threads, 1, 1};
  if (copy.signature.sizes.empty()) {
    root.object["grid"] = {grid_blocks(copy, {}), 1, 1};
  } else {
    root("grid_shares", copy.grid);
  }
  Json params = Json::array();
  for (BufferParam& buffer : copy.signature.buffers) params.push_back(write_param("buffer", buffer));
  for (SizeParam& size : copy.signature.sizes) params.push_back(write_param("size", size));
  root.object["params"] = params;
  rule_fields(root, copy.signature);
  return layout(root.object);
}

Manifest read_manifest(std::string_view json) {
  const Json document = parse(json);
  Manifest manifest;
  Signature& signature = manifest.signature;
  Reader root(document, "$", signature.sizes);
  if (const int64_t format = read_integer(root.take("format"), "$.format", kPositive); format > kFormat) {
    throw InputError(
        fmt::format("manifest: $.format: format {} is newer than this runtime, which reads format {}; update the "
                    "runtime, or generate the module with the ptxdma that it came with",
                    format, kFormat));
  }
  header_fields(root, manifest);
  read_params(root.take("params"), signature);
  manifest.block_threads = static_cast<int>(read_dimensions(root.take("block"), "$.block", kMaxBlockThreads));
  if (signature.sizes.empty()) {
    const GridShare::Axis blocks{.extent = read_dimensions(root.take("grid"), "$.grid", kMaxGridBlocks)};
    manifest.grid.emplace_back().axes.push_back(blocks);
  } else {
    root("grid_shares", manifest.grid);
  }
  rule_fields(root, signature);
  root.refuse_other_keys();
  check_buffer_names(signature.footprints, "footprints", signature);
  check_buffer_names(signature.index_sites, "index_sites", signature);
  return manifest;
}

}  // namespace ptxdma
