#include "ptxdma/polynomial.hpp"

#include <random>

#include <doctest/doctest.h>
#include "support/messages.hpp"
#include "support/specs.hpp"

namespace ptxdma::testing {
namespace {

TEST_CASE("expressions follow the usual precedence") {
  const auto value = [](std::string_view text) { return Polynomial::parse(text).evaluate({{"n", 5}, {"m_2", 7}}); };
  CHECK(value("2 + 3 * n") == 17);
  CHECK(value(" (2+3)\t* n ") == 25);
  CHECK(value("10 - n - 1") == 4);
  CHECK(value("-n * -m_2 + +1") == 36);
  CHECK(value("010") == 10);
  CHECK(Polynomial::parse("(n + 1) * (n - 1)").str() == "n * n - 1");
}

TEST_CASE("a polynomial's text reads back") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    Polynomial value = 0;
    for (int step = 0; step < 6; ++step) {
      const Polynomial term =
          Polynomial::size(std::string(1, "abc"[random() % 3])) * (static_cast<int>(random() % 7) - 3);
      value = random() % 2 == 0 ? value + term : value * (term - 1) + 2;
    }
    REQUIRE(Polynomial::parse(value.str()) == value);
  }
}

TEST_CASE("bad expressions are refused with the place and the rule") {
  std::string many_terms = "1";
  std::string high_degree = "1";
  for (int k = 0; k < 70; ++k) {
    many_terms += fmt::format(" * (n{} + 1)", k);
    high_degree += " * n";
  }
  const std::pair<std::string, std::string_view> cases[] = {
      {"", "expected an integer or a size at character 1"},
      {"n +", "expected an integer or a size at character 4"},
      {"n / 2", "expected +, - or * at character 3; use only integers, sizes, + - * and parentheses"},
      {"2n", "expected +, - or * at character 2"},
      {"1.5", "expected +, - or * at character 2"},
      {"(n", "expected a closing parenthesis"},
      {"9223372036854775808", "the integer at character 1 overflows"},
      {"4294967296 * 4294967296", "overflows 64 bits"},
      {std::string(5000, '('), "nests deeper than 32"},
      {std::string(5000, '-'), "nests deeper than 32"},
      {std::string(20000, ' '), "longer than 16384"},
      {many_terms, "more than 128 terms"},
      {high_degree, "more than 64 sizes"},
  };
  for (const auto& bad : cases) CHECK_MENTIONS(refusal_of([&] { Polynomial::parse(bad.first); }), bad.second);
}

}  // namespace
}  // namespace ptxdma::testing
