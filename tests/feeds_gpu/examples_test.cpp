// Each example against plain loops in double precision, on aligned and on odd sizes that its tiles do not divide.

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <complex>
#include <map>
#include <numbers>
#include <random>
#include <regex>

#include "feeds_gpu/loaded_feeds.hpp"
#include "gpu/harness.hpp"
#include "support/feed_contents.hpp"
#include "support/scratch.hpp"

namespace ptxdma::testing {
namespace {

using Array = std::vector<double>;
/// By buffer name.
using Arrays = std::map<std::string, Array>;
/// Does to the arrays what the kernel should.
using Reference = std::function<void(Arrays&, const SizeValues&)>;

template <class Element>
std::span<Element> elements_of(std::vector<std::byte>& bytes) {
  return {reinterpret_cast<Element*>(bytes.data()), bytes.size() / sizeof(Element)};
}

/// All buffers hold floats, but for `ids`.
Arrays values_of(const Signature& signature, Buffers& buffers) {
  Arrays arrays;
  for (size_t k = 0; k < buffers.size(); ++k) {
    const std::string& name = signature.buffers[k].name;
    const auto take = [&](auto elements) { arrays[name].assign(elements.begin(), elements.end()); };
    name == "ids" ? take(elements_of<int32_t>(buffers[k])) : take(elements_of<float>(buffers[k]));
  }
  return arrays;
}

void check_example(const std::string& name, const std::vector<SizeValues>& all_sizes, const Reference& reference,
                   const std::map<std::string, std::string>& replacements = {}) {
  const std::filesystem::path file = kProjectRoot / "specs/feeds" / (name + ".json");
  const std::filesystem::path source = kProjectRoot / "specs/feeds" / (name + ".cu");
  std::string text = read_file(file);
  for (const auto& [from, to] : replacements) text = std::regex_replace(text, std::regex(from), to);
  const auto& [planned, module] = LoadedFeeds(text, {source, read_file(source)});
  const Signature& signature = planned.spec.signature;

  std::minstd_rand random;
  for (const SizeValues& sizes : all_sizes) {
    for (const std::vector<int>& misalignments : {std::vector<int>(), cli::worst_misalignments(signature)}) {
      INFO(fmt::format("sizes {}, misalignments {}", sizes, misalignments));
      Buffers buffers = random_contents(planned.spec, sizes);
      for (size_t k = 0; k < buffers.size(); ++k) {
        if (signature.buffers[k].name == "ids") continue;
        for (float& value : elements_of<float>(buffers[k]))
          value = std::uniform_real_distribution<float>(-1, 1)(random);
      }
      Arrays expected = values_of(signature, buffers);
      reference(expected, sizes);
      cli::run_on_gpu(module, sizes, spans_of(buffers), misalignments);
      for (const auto& buffer : values_of(signature, buffers)) {
        const Array& wanted = expected[buffer.first];
        const auto close = [](double a, double b) { return std::abs(a - b) < 1e-3; };
        const auto wrong = std::ranges::mismatch(buffer.second, wanted, close).in2;
        CHECK_MESSAGE((wrong == wanted.end()), buffer.first, " differs at ", wrong - wanted.begin());
      }
    }
  }
}

Reference sgemv(bool transposed) {
  return [transposed](Arrays& arrays, const SizeValues&) {
    const Array& a = arrays["a"];
    const Array& x = arrays["x"];
    Array& y = arrays["y"];
    const int64_t n = std::ssize(transposed ? y : x);
    for (int64_t k = 0; k < std::ssize(a); ++k) y[transposed ? k % n : k / n] += a[k] * x[transposed ? k / n : k % n];
  };
}

/// `shape` starts with the fastest axis.
void laplacian(Arrays& arrays, const std::vector<int64_t>& shape) {
  constexpr std::array kWeights{-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};
  const Array& field = arrays["field"];
  Array& result = arrays["result"];
  for (int64_t cell = 0; cell < std::ssize(field); ++cell) {
    result[cell] = 0;
    int64_t stride = 1;
    for (const int64_t extent : shape) {
      for (int step = -4; step <= 4; ++step) {
        const int64_t at = cell / stride % extent + step;
        if (at >= 0 && at < extent) result[cell] += kWeights[std::abs(step)] * field[cell + step * stride];
      }
      stride *= extent;
    }
  }
}

TEST_SUITE("examples" * doctest::skip(!feed::has_nvrtc())) {
  TEST_CASE("saxpy") {
    check_example("saxpy", {{{"n", 100004}}, {{"n", 7001}}}, [](Arrays& v, const SizeValues& sizes) {
      for (int64_t i = 0; i < sizes.at("n"); ++i) v["y"][i] += v["a"][0] * v["x"][i];
    });
  }

  TEST_CASE("sgemv") {
    const std::vector<SizeValues> sizes{{{"m", 300}, {"n", 2500}}, {{"m", 1003}, {"n", 67}}};
    check_example("sgemv_n", sizes, sgemv(false));
    check_example("sgemv_t", sizes, sgemv(true));
  }

  TEST_CASE("sgemv on short rows") {
    const std::vector<SizeValues> sizes{{{"m", 0}}, {{"m", 9}}, {{"m", 4501}}};
    for (const int n : {67, 64, 70, 77}) {
      const std::map<std::string, std::string> width{
          {"67", std::to_string(n)}, {"2144", std::to_string(32 * n)}, {"4288", std::to_string(64 * n)}};
      check_example("sgemv_n_narrow", sizes, sgemv(false), width);
      check_example("sgemv_t_narrow", sizes, sgemv(true), width);
    }
  }

  TEST_CASE("stencil_2d") {
    check_example("stencil_2d", {{{"ny", 150}, {"nx", 420}}, {{"ny", 37}, {"nx", 301}}},
                  [](Arrays& v, const SizeValues& sizes) { laplacian(v, {sizes.at("nx"), sizes.at("ny")}); });
  }

  TEST_CASE("stencil_3d") {
    check_example(
        "stencil_3d", {{{"nz", 261}, {"ny", 18}, {"nx", 68}}, {{"nz", 3}, {"ny", 37}, {"nx", 71}}},
        [](Arrays& v, const SizeValues& sizes) { laplacian(v, {sizes.at("nx"), sizes.at("ny"), sizes.at("nz")}); });
  }

  TEST_CASE("fft_64") {
    check_example("fft_64", {{{"batch", 101}}}, [](Arrays& v, const SizeValues& sizes) {
      const Array& signal = v["signal"];
      for (int64_t out = 0; out < sizes.at("batch") * 64; ++out) {
        std::complex<double> sum;
        for (int64_t k = 0, in = out / 64 * 64; k < 64; ++k, ++in) {
          sum += std::complex(signal[2 * in], signal[2 * in + 1]) * std::polar(1.0, -std::numbers::pi * k * out / 32);
        }
        v["spectrum"][2 * out] = sum.real();
        v["spectrum"][2 * out + 1] = sum.imag();
      }
    });
  }

  TEST_CASE("embedding_bag") {
    check_example("embedding_bag", {{{"bags", 101}, {"rows", 999}}}, [](Arrays& v, const SizeValues&) {
      Array& sums = v["sums"];
      std::ranges::fill(sums, 0);
      for (size_t k = 0; k < v["ids"].size() * 64; ++k) {
        sums[k / 64 / 16 * 64 + k % 64] += v["table"][static_cast<size_t>(v["ids"][k / 64]) * 64 + k % 64];
      }
    });
  }
}

}  // namespace
}  // namespace ptxdma::testing
