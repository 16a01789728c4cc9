// Changed bytes seldom leave a valid spec, and so seldom reach the planner. Half of the mutations are edits that the
// JSON Schema suggests instead.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

#include "support/scratch.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

namespace ptxdma::fuzz {
namespace {

using nlohmann::json;

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  size_t below(size_t limit) { return random_() % limit; }

  void mutate(json& value) {
    if (value.is_number()) {
      value = number();
    } else if (value.is_object() && below(4) == 0) {
      edit_key(value);
    } else if (value.is_structured() && !value.empty()) {
      const auto part = any_of(value);
      const bool is_view = value.is_object() && (part.key() == "src" || part.key() == "dst");
      if (is_view && part->is_string() && *part != "shared") *part = {{"buffer", *part}};
      mutate(*part);
    }
  }

 private:
  template <class Json>
  decltype(std::declval<Json&>().begin()) any_of(Json& container) {
    return std::next(container.begin(), static_cast<ptrdiff_t>(below(container.size())));
  }

  int64_t number() {
    if (below(4) != 0) return static_cast<int64_t>(below(size_t{4} << below(7)));
    return ((int64_t{1} << below(below(2) == 0 ? 12 : 58)) + static_cast<int64_t>(below(3)) - 1) * (below(8) ? 1 : -1);
  }

  /// Removes or sets one of the keys that the schema gives an object with keys like these.
  void edit_key(json& object) {
    static const json schema = json::parse(testing::read_file(testing::kProjectRoot / "docs/spec.schema.json"));
    std::vector<const json*> kinds;
    for (const json& definition : schema.at("definitions")) {
      const auto keys = definition.find("properties");
      bool fits = keys != definition.end();
      for (const auto& member : object.items()) fits = fits && keys->contains(member.key());
      if (fits) kinds.push_back(&*keys);
    }
    if (kinds.empty()) return;
    const auto property = any_of(**any_of(kinds));
    const std::string& key = property.key();
    if (property->contains("enum")) {
      object[key] = *any_of(property->at("enum"));
    } else if (object.contains(key)) {
      object.erase(key);
    } else if (key == "schedule") {
      object[key] = {{"stages", 1 + below(3)}};
    } else if (key == "index") {
      object[key] = {{"buffer", "ids"}, {"dtype", "i32"}, {"extent", number()}};
    } else if (key == "halo" || key == "strides" || key == "array") {
      json list;
      for (size_t rank = 1 + below(3); rank > 0; --rank) list.push_back(key == "halo" ? number() % 5 : number());
      object[key] = key == "halo" ? json{{"radius", list}} : list;
    } else {
      object[key] = property->value("type", json()) == "boolean" ? json(below(2) == 0) : json(number());
    }
  }

  std::minstd_rand random_;
};

}  // namespace
}  // namespace ptxdma::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  const auto original = nlohmann::json::parse(data, data + size, nullptr, /*allow_exceptions=*/false);
  ptxdma::fuzz::Mutator mutator(seed);
  if (original.is_object() && mutator.below(2) == 0) {
    nlohmann::json spec = original;
    for (int tries = 0; tries < 8 && spec == original; ++tries) mutator.mutate(spec);
    if (const std::string text = spec.dump(); text.size() <= capacity) {
      std::ranges::copy(text, data);
      return text.size();
    }
  }
  return LLVMFuzzerMutate(data, size, capacity);
}
