#pragma once

#include "ptxdma/polynomial.hpp"

namespace ptxdma {

/// While one lives, this thread's polynomial arithmetic throws InputError once it has done a fraction of a second's
/// work. Limits on each expression are not enough, since a file can hold thousands. An inner budget adds nothing.
class ExpansionBudget {
 public:
  ExpansionBudget();
  ExpansionBudget(const ExpansionBudget&) = delete;
  ExpansionBudget& operator=(const ExpansionBudget&) = delete;
  ~ExpansionBudget();

  /// For making or copying one term.
  static void charge(const Polynomial::Monomial& monomial);

 private:
  int64_t left_;
};

}  // namespace ptxdma
