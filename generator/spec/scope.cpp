#include "spec/scope.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ptxdma/launch_limits.hpp"
#include "spec/feed_spec.hpp"
#include "spec/names.hpp"
#include "spec/wording.hpp"

namespace ptxdma {
namespace {

SizeParam read_size(const std::string& name, const Field& field) {
  check_identifier(name, field);
  SizeParam size{name};
  const auto any_value = [](const Field& value) { return value.integer(-kLargestValue, kLargestValue); };
  if (!field.is_object()) {
    size.typical = any_value(field);
    return size;
  }
  field.allow_keys({"typical", "min", "max", "multiple_of"});
  size.typical = any_value(field.get("typical", "4096"));
  if (const auto min = field.find("min")) size.min = any_value(*min);
  if (const auto max = field.find("max")) size.max = max->integer(size.min, kLargestValue);
  if (const auto multiple = field.find("multiple_of")) size.multiple_of = multiple->integer(1, kLargestValue);
  return size;
}

}  // namespace

const SizeParam* Scope::find_size(std::string_view name) const {
  const auto size = std::ranges::find(signature_.sizes, name, &SizeParam::name);
  return size == signature_.sizes.end() ? nullptr : &*size;
}

void Scope::make_room_for_parameter(const Field& where) const {
  if (signature_.buffers.size() + signature_.sizes.size() == kMaxKernelParams) {
    where.fail(fmt::format("a kernel takes at most {} buffers and sizes; split the spec", kMaxKernelParams));
  }
}

void Scope::declare_sizes(const Field& sizes) {
  for (const std::string& name : sizes.keys()) {
    const Field field = *sizes.find(name);
    make_room_for_parameter(field);
    signature_.sizes.push_back(read_size(name, field));
  }
}

std::string Scope::use_buffer(const Field& name, Access access, int64_t align) {
  check_identifier(name.string(), name);
  if (name.string() == kShared) {
    name.refuse(R"(is reserved for feeds, as a bare "src" or "dst"; name a buffer in global memory)");
  }
  if (find_size(name.string()) != nullptr) name.refuse("is already a size; rename the buffer or the size");
  auto buffer = std::ranges::find(signature_.buffers, name.string(), &BufferParam::name);
  if (buffer == signature_.buffers.end()) {
    make_room_for_parameter(name);
    buffer = signature_.buffers.insert(buffer, BufferParam{name.string()});
  }
  buffer->align = std::max(buffer->align, align);
  (access == Access::read ? buffer->read : buffer->written) = true;
  return buffer->name;
}

int Scope::add_index_site(IndexSite site) {
  signature_.index_sites.push_back(std::move(site));
  return static_cast<int>(signature_.index_sites.size()) - 1;
}

Polynomial Scope::expression(const Field& field) const {
  if (field.is_number()) {
    const __int128 value = field.whole_number();
    if (value > kLargestValue || value < -kLargestValue)
      field.refuse("overflows the limit of 2^56; use a smaller value");
    return static_cast<int64_t>(value);
  }
  if (!field.is_string())
    field.refuse(R"(is not a number; write an integer, or a string over the sizes such as "n + 6")");
  Polynomial value = field.blame([&] { return Polynomial::parse(field.string()); });
  for (const auto& [monomial, factor] : value.terms()) {
    for (const std::string& name : monomial) {
      if (find_size(name) != nullptr) continue;
      Words known;
      for (const SizeParam& size : signature_.sizes) known.push_back(size.name);
      field.refuse(fmt::format("uses the unknown size '{}'; declare it under \"sizes\"{}", excerpt(name),
                               known.empty() ? "" : ", or " + suggest(name, known)));
    }
  }
  return value;
}

Polynomial Scope::non_negative(const Field& field) {
  Polynomial value = expression(field);
  const std::string_view complaint = "is negative; make it 0 or more";
  if (value.constant().value_or(0) < 0) field.refuse(complaint);
  require({value, fmt::format("{}: {} {}", field.path(), value.str(), complaint), {}});
  return value;
}

void Scope::require(Requirement requirement) {
  const bool implied = std::ranges::all_of(requirement.value.terms(), [&](const auto& term) {
    return term.second > 0 &&
           std::ranges::all_of(term.first, [&](const auto& name) { return find_size(name)->min >= 0; });
  });
  if (implied) return;
  std::vector<Terms> rule{requirement.value.terms()};
  for (const Polynomial& extent : requirement.unless_zero) rule.push_back(extent.terms());
  if (!rules_.insert(std::move(rule)).second) return;
  requirement.value.check_limits();
  signature_.requirements.push_back(std::move(requirement));
}

}  // namespace ptxdma
