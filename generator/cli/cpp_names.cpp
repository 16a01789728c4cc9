#include "cli/cpp_names.hpp"

#include <set>
#include <string_view>

namespace ptxdma::cli {
namespace {

/// Each word stands between spaces.
constexpr std::string_view kTaken =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue"
    " contract_assert decltype default defined delete do double dynamic_cast else enum explicit export extern false"
    " float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq"
    " private protected public register reinterpret_cast requires return short signed sizeof static static_assert"
    " static_cast struct switch template this thread_local throw true try typedef typeid typename typeof"
    " typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq"
    // Macros that nearly every program has, so that it could not write the name.
    " BUFSIZ EOF INFINITY NAN NULL errno i386 linux math_errhandling stderr stdin stdout unix"
    // The generated header's own.
    " Arguments by_name ";

std::string usable(const std::string& name) {
  if (name.starts_with("__") || (name.size() > 1 && name[0] == '_' && name[1] >= 'A' && name[1] <= 'Z')) {
    return "x" + name;
  }
  return kTaken.contains(" " + name + " ") ? name + "_" : name;
}

}  // namespace

std::vector<std::string> cpp_names(const std::vector<std::string>& identifiers) {
  std::set<std::string> used(identifiers.begin(), identifiers.end());
  std::vector<std::string> names;
  for (const std::string& identifier : identifiers) {
    std::string& name = names.emplace_back(usable(identifier));
    if (name == identifier) continue;
    while (!used.insert(name).second) name += '_';
  }
  return names;
}

}  // namespace ptxdma::cli
