#include "advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "arithmetic.hpp"
#include "plan/limit.hpp"
#include "plan/teams.hpp"
#include "ptxdma/arguments.hpp"

namespace ptxdma {
namespace {

using plan::Pattern;

/// Of the limit: no smaller gain is worth changing an array for.
constexpr double kLeastGain = 1.05;

/// The same stretches, each starting on a multiple of `unit`. A written one is also padded to end on one.
Pattern aligned(Pattern pattern, int unit) {
  pattern.start = 0;
  if (pattern.written) pattern.stretch = round_up(pattern.stretch, unit);
  for (Pattern::Loop& loop : pattern.loops) loop.stride = round_up(loop.stride, unit);
  return plan::bridged(std::move(pattern), 1);
}

class Advisor {
 public:
  Advisor(const plan::Accesses& accesses, const Forecast& forecast)
      : time_(plan::memory_time(accesses).total()), limit_(forecast.limit) {}

  std::optional<std::string> on(const Pattern& pattern) const {
    if (pattern.loops.empty()) return std::nullopt;
    const int unit = pattern.written ? kSector : kDramAtom;
    const int64_t pitch = pattern.loops.front().stride;
    const std::string now =
        fmt::format("'{}' is {} {} bytes at a time, at {} of {}.", pattern.buffer, pattern.written ? "written" : "read",
                    pattern.stretch, pattern.loops.front().index != nullptr ? "random multiples" : "a pitch", pitch);
    const Pattern::Loop& inner = pattern.loops.front();
    if (pattern.written && inner.index != nullptr && pattern.stretch < kSector && inner.count == inner.choices &&
        pitch == pattern.stretch && inner.choices * pitch <= plan::kLargestTile) {
      return fmt::format(
          "{} If the indices are a permutation, invert it and gather instead, which writes whole sectors.", now);
    }
    const Pattern padded = aligned(pattern, unit);
    if (const double limit = limit_with(pattern, padded); limit > kLeastGain * limit_ && 2 * pattern.stretch >= unit) {
      const std::string fill =
          padded.stretch == pattern.stretch
              ? ""
              : fmt::format(" and let a constant halo fill {} of them", round_up(pattern.stretch, unit));
      return fmt::format("{} Start those on multiples of {}, with a pitch of {} bytes{}: the limit becomes {:.0f}%.",
                         now, unit, round_up(pitch, unit), fill, 100 * limit);
    }
    Pattern dense{pattern.buffer, pattern.written, 0, static_cast<int64_t>(pattern.stretches()) * pattern.stretch};
    if (const double limit = limit_with(pattern, dense); limit > kLeastGain * limit_) {
      const char* how = pattern.indexed_loop() != nullptr ? "Longer rows, or neighbouring indices, take"
                                                          : "Storing those bytes together takes";
      return fmt::format("{} {} the limit towards {:.0f}%.", now, how, 100 * std::min(limit, std::max(1.0, limit_)));
    }
    return std::nullopt;
  }

 private:
  double limit_with(const Pattern& before, const Pattern& after) const {
    return limit_ * time_ / (time_ - plan::memory_time(before).total() + plan::memory_time(after).total());
  }

  double time_;
  double limit_;
};

}  // namespace

std::vector<std::string> advice(const Spec& spec, const plan::Plan& plan, const Forecast& forecast) {
  const plan::Accesses accesses = plan::accesses_of(spec, typical_sizes(spec.signature), plan);
  const Advisor advisor(accesses, forecast);
  std::vector<std::string> sentences;
  for (const auto* patterns : {&accesses.writes, &accesses.reads}) {
    for (const Pattern& pattern : *patterns) {
      const auto sentence = advisor.on(pattern);
      if (sentence && !std::ranges::contains(sentences, *sentence)) sentences.push_back(*sentence);
    }
  }
  if (forecast.bound == Bound::instructions || forecast.bound == Bound::shared_memory) {
    sentences.emplace_back(
        "Narrow cells and odd pitches take the most work: pad the innermost extents of both arrays to multiples of 16 "
        "bytes, or try `ptxdma tune`.");
  }
  return sentences;
}

}  // namespace ptxdma
