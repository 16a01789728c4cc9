#include "ptxdma/detail/expansion_budget.hpp"

#include "ptxdma/errors.hpp"

namespace ptxdma {
namespace {

// Work is counted in bytes of terms made.
constexpr int64_t kBudget = int64_t{1} << 29;
constexpr int64_t kBytesPerTerm = 128;
constexpr int64_t kBytesPerName = 32;

thread_local ExpansionBudget* outermost = nullptr;

}  // namespace

ExpansionBudget::ExpansionBudget() : left_(kBudget) {
  if (outermost == nullptr) outermost = this;
}

ExpansionBudget::~ExpansionBudget() {
  if (outermost == this) outermost = nullptr;
}

void ExpansionBudget::charge(const Polynomial::Monomial& monomial) {
  if (outermost == nullptr) return;
  int64_t& left = outermost->left_;
  left -= kBytesPerTerm;
  for (const std::string& name : monomial) left -= kBytesPerName + std::ssize(name);
  if (left < 0) throw InputError("the expressions take too much work to multiply out; simplify them or split the spec");
}

}  // namespace ptxdma
