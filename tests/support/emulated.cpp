#include "support/emulated.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ptxdma/arguments.hpp"
#include "spec/reader.hpp"

namespace ptxdma::testing {

Emulated::Emulated(std::string_view text, ptx::Target target)
    : text(text), spec(read_spec(text)), kernel(compile(spec, target)) {}

Emulation Emulated::check(const SizeValues& sizes, Buffers before, const std::vector<int>& misalignments) const {
  INFO(fmt::format("{}\nsizes {}, misalignments {}", text, sizes, misalignments));
  Buffers after = before;
  Emulation emulation =
      emulate(kernel.program, kernel.manifest, sizes, spans_of(after), {.misalignments = misalignments});
  if (emulation.fault) {
    FAIL_CHECK(emulation.fault->message);
    return emulation;
  }
  const std::vector<std::string> differences =
      compare_with_reference(spec, sizes, spans_of(before), spans_of(after), &emulation.written);
  CHECK_MESSAGE(differences.empty(), fmt::format("{}", fmt::join(differences, "\n")));

  const std::vector<IndexStatus> errors = audit_indices(spec, sizes, spans_of(before)).errors;
  CHECK(emulation.index_error.has_value() == !errors.empty());
  if (const auto& reported = emulation.index_error) {
    CHECK(std::ranges::any_of(errors, [&](const IndexStatus& error) {
      return error.site == reported->site && error.position == reported->position && error.value == reported->value;
    }));
  }
  return emulation;
}

Emulation Emulated::check() const {
  const SizeValues sizes = typical_sizes(spec.signature);
  return check(sizes, random_buffers(spec, sizes, 1));
}

}  // namespace ptxdma::testing
