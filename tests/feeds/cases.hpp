#pragma once

#include <string>
#include <vector>

#include "feed/module.hpp"

/// The feeds that the emulator, the compilers and the GPU all try.
namespace ptxdma::testing {

inline constexpr ptx::Target kHopper{90};

/// A spec and its plan, which points into it.
struct Planned {
  explicit Planned(const std::string& text, ptx::Target target = kHopper);
  Planned(const Planned&) = delete;

  std::string text;
  FeedSpec spec;
  feed::Plan plan;
};

/// Specs for relay.cu, over the sizes `rows` and `columns`: each pattern into shared memory under each buffering
/// scheme, with one engine.
std::vector<std::string> load_cases(const std::string& engine);
/// The same out of shared memory.
std::vector<std::string> store_cases();
/// Tiles that are whole, ragged and misaligned, from none per block to several per stage.
std::vector<SizeValues> case_sizes();
feed::SourceFile relay_source();

}  // namespace ptxdma::testing
