#pragma once

#include <map>
#include <string>

#include "lower/builder.hpp"
#include "plan/layout.hpp"
#include "ptxdma/manifest.hpp"

namespace ptxdma::lower {

/// The kernel's parameters as Values.
class Arguments {
 public:
  /// Reads them all.
  Arguments(Builder& builder, const Signature& signature);
  /// The same parameters, on a path where the assumptions hold.
  Arguments assuming(const plan::Assumptions& assumptions) const;
  Condition satisfy(const plan::Assumptions& assumptions) const;

  const Value& operator[](std::string_view name) const { return values_.find(name)->second; }
  Value evaluate(const Polynomial& polynomial) const;
  /// For a count, which the runtime has checked to be at least `least`.
  Value count(const Polynomial& polynomial, int64_t least) const;

 private:
  Builder* builder_;
  std::map<std::string, Value, std::less<>> values_;
  std::vector<Polynomial> narrow_;
};

}  // namespace ptxdma::lower
