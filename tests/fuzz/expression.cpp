#include "fuzz/targets.hpp"
#include "ptxdma/polynomial.hpp"

namespace ptxdma::fuzz {

bool expression(std::string_view text) {
  Polynomial value;
  if (!accepts([&] { value = Polynomial::parse(text); })) return false;
  if (!accepts([&] { value.check_limits(); })) return false;
  require(Polynomial::parse(value.str()) == value, "an expression's text reads back");

  SizeValues sizes;
  for (const auto& term : value.terms()) {
    for (const std::string& name : term.first) sizes.emplace(name, std::ssize(sizes) * 5 - 7);
  }
  accepts([&] {
    const __int128 once = value.evaluate(sizes);
    require((value + value).evaluate(sizes) == 2 * once, "a sum evaluates to the sum of the values");
  });
  return true;
}

}  // namespace ptxdma::fuzz
