#include "lower/arguments.hpp"

#include <algorithm>

namespace ptxdma::lower {

Arguments::Arguments(Builder& builder, const Signature& signature) : builder_(&builder) {
  int param = 0;
  const auto read = [&](const std::string& name, std::string_view kind, Range range, int64_t multiple) {
    const ptx::Reg reg = builder.fresh(ptx::Type::b64, kind);
    builder.emit(ptx::ReadParam{reg, param++});
    const Value wide = builder.value(reg, range, grain_of(multiple));
    values_[name] = builder.named(wide, kind);
  };
  for (const BufferParam& buffer : signature.buffers) {
    read(buffer.name, buffer.written ? "output" : "input", {0, Range::kUnbounded}, buffer.align);
  }
  for (const SizeParam& size : signature.sizes) read(size.name, "size", {size.min, size.max}, size.multiple_of);
}

Arguments Arguments::assuming(const plan::Assumptions& assumptions) const {
  Arguments result = *this;
  result.narrow_ = assumptions.narrow;
  for (auto& [name, value] : result.values_) {
    const auto known = assumptions.values.find(name);
    value =
        known != assumptions.values.end() ? known->second : builder_->assume(value, {}, assumptions.multiples.at(name));
  }
  return result;
}

Condition Arguments::satisfy(const plan::Assumptions& assumptions) const {
  Value excess;
  for (const auto& [name, value] : values_) excess += builder_->remainder(value, assumptions.multiples.at(name));
  Condition all = builder_->named(builder_->equal(builder_->named(excess, "misalignment"), 0), "aligned");
  for (const auto& [name, value] : assumptions.values) all = builder_->both(all, builder_->equal((*this)[name], value));
  for (const Polynomial& number : assumptions.narrow)
    all = builder_->both(all, builder_->within(evaluate(number), -plan::kNarrow, plan::kNarrow + 1));
  return all;
}

Value Arguments::evaluate(const Polynomial& polynomial) const {
  const Polynomial variable = plan::variable_part(polynomial);
  Value sum;
  for (const auto& [monomial, factor] : variable.terms()) {
    Value product = 1;
    for (const std::string& name : monomial) product = builder_->multiply(product, (*this)[name]);
    sum += product * factor;
  }
  if (std::ranges::contains(narrow_, variable)) sum = builder_->assume(sum, {-plan::kNarrow, plan::kNarrow});
  return sum + (polynomial - variable).constant().value();
}

Value Arguments::count(const Polynomial& polynomial, int64_t least) const {
  return builder_->assume(evaluate(polynomial), {least, 2 * kLargestValue});
}

}  // namespace ptxdma::lower
