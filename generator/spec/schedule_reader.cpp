#include "spec/schedule_reader.hpp"

#include <fmt/format.h>

#include <functional>

namespace ptxdma {
namespace {

constexpr int kMostWarps = 32;

struct Key {
  std::string_view name;
  std::function<void(const Field&, Schedule&)> read;
};

Key flag(std::string_view name, std::optional<bool> Schedule::* member) {
  return {name, [=](const Field& field, Schedule& schedule) { schedule.*member = field.boolean(); }};
}

Key number(std::string_view name, std::optional<int> Schedule::* member, int min, int max, int multiple_of = 1) {
  return {name, [=](const Field& field, Schedule& schedule) {
            const int value = static_cast<int>(field.integer(min, max));
            if (value % multiple_of != 0) field.refuse(fmt::format("is not a multiple of {}; round it", multiple_of));
            schedule.*member = value;
          }};
}

/// `spellings` are in the order of the enumerators.
template <typename Enum>
Key choice(std::string_view name, std::optional<Enum> Schedule::* member, const Words& spellings) {
  return {name, [=](const Field& field, Schedule& schedule) {
            schedule.*member = static_cast<Enum>(field.choice(spellings));
          }};
}

std::vector<Key> schedule_keys() {
  return {
      choice("engine", &Schedule::engine, {"ldg", "cp.async", "bulk"}),
      flag("specialized", &Schedule::specialized),
      number("dma_warps", &Schedule::dma_warps, 1, kMostWarps),
      number("consumer_warps", &Schedule::consumer_warps, 1, kMostWarps - 1),
      number("bytes_per_thread", &Schedule::bytes_per_thread, 16, 256, 16),
      number("stages", &Schedule::stages, 1, 7),
      number("tiles_per_block", &Schedule::tiles_per_block, 1, 65536),
      number("run_bytes", &Schedule::run_bytes, 1, 65536),
      number("store_bytes", &Schedule::store_bytes, 1, 16),
      choice("load_cache", &Schedule::load_cache,
             {"default", "ca", "cg", "cs", "no_allocate", "evict_first", "evict_last", "l2_128", "l2_256"}),
      choice("store_cache", &Schedule::store_cache, {"default", "cg", "cs", "wt"}),
  };
}

}  // namespace

Schedule read_schedule(const Field& field) {
  const std::vector<Key> keys = schedule_keys();
  Words names;
  for (const Key& key : keys) names.push_back(key.name);
  field.allow_keys(names);

  Schedule schedule;
  for (const Key& key : keys) {
    if (const auto value = field.find(key.name)) key.read(*value, schedule);
  }
  const Engine engine = schedule.engine.value_or(Engine::ldg);
  const LoadCache cache = schedule.load_cache.value_or(LoadCache::standard);
  if (engine != Engine::ldg && cache != LoadCache::standard &&
      !(engine == Engine::cp_async && cache == LoadCache::ca)) {
    field.find("load_cache")
        ->refuse(
            R"(qualifies the loads of the "ldg" engine only, but for "ca" with "cp.async"; remove it, or use "ldg")");
  }
  const int fewest_consumers = schedule.specialized.value_or(true) ? 1 : 0;
  if (schedule.dma_warps.value_or(1) + schedule.consumer_warps.value_or(fewest_consumers) > kMostWarps) {
    field.refuse(fmt::format("needs more than the {} warps of a block; lower dma_warps or consumer_warps", kMostWarps));
  }
  return schedule;
}

}  // namespace ptxdma
