// The reader's refusals list the keys and values that it takes, and so can be compared with the schema.

#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include <doctest/doctest.h>
#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

using nlohmann::json;
using Names = std::set<std::string>;

/// Has one of every kind of object.
constexpr const char* kSample = R"({"name": "k", "sizes": {"n": {"typical": 4}}, "schedule": {}, "transfers": [{
    "dtype": "u8", "shape": ["n"], "dst": "y", "halo": {"radius": [1]},
    "src": {"buffer": "x", "index": {"buffer": "i", "dtype": "i32", "extent": 9}}}]})";

/// Has the kinds that only feeds have.
constexpr const char* kFeedSample = R"({"name": "k", "loop": {"grid": ["i"], "walk": "i", "chunk": 2}, "transfers": [
    {"name": "a", "dtype": "u8", "shape": [9], "axes": ["i"], "src": "shared", "dst": "y", "tile": [4]},
    {"name": "b", "dtype": "u8", "shape": [9], "axes": ["i"], "src": "x", "dst": "shared", "tile": [4]}],
    "kernel": {"source": "k.cu", "params": [{"buffer": "p", "dtype": "u8", "shape": [1]}]}})";

/// Where a sample has each of the schema's definitions that is an object.
const std::map<std::string, std::string>& places() {
  static const std::map<std::string, std::string> all{
      {"size", "/sizes/n"},
      {"schedule", "/schedule"},
      {"transfer", "/transfers/0"},
      {"view", "/transfers/0/src"},
      {"index", "/transfers/0/src/index"},
      {"halo", "/transfers/0/halo"},
      {"feed", "/transfers/1"},
      {"loop", "/loop"},
      {"kernel", "/kernel"},
      {"param", "/kernel/params/0"},
  };
  return all;
}

/// Of the sample with a key of the object at `place` set, or removed if the value is null.
std::string refusal_with(const std::string& place, const std::string& key, const json& value) {
  json spec = json::parse(kSample);
  if (!spec.contains(json::json_pointer(place))) spec = json::parse(kFeedSample);
  json& object = spec.at(json::json_pointer(place));
  object[key] = value;
  if (value.is_null()) object.erase(key);
  return refusal_of([&] { read_any_spec(spec.dump()); });
}

std::string listed(const Names& names) { return json(names).dump(); }

std::string choices_in(const std::string& refusal) {
  const std::string opening = "use one of ";
  const size_t start = refusal.find(opening);
  if (start == std::string::npos) return refusal;
  const std::string list = refusal.substr(start + opening.size());
  const std::regex word("[^, ]+");
  return listed({std::sregex_token_iterator(list.begin(), list.end(), word), {}});
}

void check_property(const std::string& place, const std::string& key, const json& property) {
  CAPTURE(key);
  CHECK(property.contains("description"));
  if (property.contains("enum")) {
    CHECK(choices_in(refusal_with(place, key, "?")) == listed(property.at("enum").get<Names>()));
  } else if (property.contains("maximum")) {
    const int64_t most = property.at("maximum");
    CHECK_MENTIONS(refusal_with(place, key, most + 1) + '.',
                   fmt::format("from {} to {}.", property.at("minimum").get<int64_t>(), most));
  } else if (property.value("type", json()) == "boolean") {
    CHECK_MENTIONS(refusal_with(place, key, 7), "is not a boolean");
  }
}

void check_object(const std::string& place, const json& object) {
  CAPTURE(place);
  CHECK_FALSE(object.value("additionalProperties", true));
  const auto required = object.value("required", Names());
  Names keys;
  for (const auto& item : object.at("properties").items()) {
    const std::string& key = item.key();
    keys.insert(key);
    check_property(place, key, item.value());
    if (key == "extent" || key == "axes" || key == "chunk") continue;  // Other keys decide if these are required.
    const std::string refusal = refusal_with(place, key, nullptr);
    CHECK_MESSAGE(refusal.contains('"' + key + "\" is missing") == required.contains(key), key);
  }
  CHECK(choices_in(refusal_with(place, "?", 1)) == listed(keys));
}

TEST_CASE("the schema has the reader's keys, choices and ranges") {
  const json schema = json::parse(read_file(kProjectRoot / "docs/spec.schema.json"));
  REQUIRE_NOTHROW(read_spec(kSample));
  REQUIRE_NOTHROW(read_any_spec(kFeedSample));
  check_object("", schema);
  size_t objects = 0;
  for (const auto& item : schema.at("definitions").items()) {
    if (!item.value().contains("properties")) continue;
    REQUIRE_MESSAGE(places().contains(item.key()), "the sample lacks ", item.key());
    check_object(places().at(item.key()), item.value());
    ++objects;
  }
  CHECK(objects == places().size());
}

}  // namespace
}  // namespace ptxdma::testing
