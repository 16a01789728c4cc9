#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ptxdma/manifest.hpp"
#include "spec/field.hpp"

namespace ptxdma {

enum class Access { read, write };

/// The names that a spec has declared so far and the rules it has set for them, gathered into its signature.
class Scope {
 public:
  explicit Scope(Signature& signature) : signature_(signature) {}

  void declare_sizes(const Field& sizes);
  /// Declares the buffer on its first use, and returns its name.
  std::string use_buffer(const Field& name, Access access, int64_t align);
  /// Returns its place in the list.
  int add_index_site(IndexSite site);

  /// An integer, or a string over the sizes.
  Polynomial expression(const Field& field) const;
  /// An expression that may not be negative.
  Polynomial non_negative(const Field& field);
  /// Keeps the rule for launch time, unless the sizes' ranges already imply it.
  void require(Requirement requirement);

 private:
  const SizeParam* find_size(std::string_view name) const;
  void make_room_for_parameter(const Field& where) const;

  using Terms = std::map<Polynomial::Monomial, int64_t>;

  Signature& signature_;
  /// Each requirement's value and then its `unless_zero`, to find repeats among thousands.
  std::set<std::vector<Terms>> rules_;
};

}  // namespace ptxdma
