#include "cli/testbed.hpp"

#include <algorithm>
#include <utility>

#include "cli/measure.hpp"

namespace ptxdma::cli {

Testbed::Testbed(const Context& context, const Job& job)
    : job_(job),
      before_(random_contents(job)),
      device_(job.spec.signature, buffer_lengths(job)),
      shuttle_(context, std::ranges::max(buffer_lengths(job))),
      result_(spans_of(before_)),
      changed_(before_.size()) {
  for (size_t i = 0; i < before_.size(); ++i) shuttle_.upload(device_.pointers()[i], before_[i]);
}

void Testbed::run(const Module& module) {
  if (std::exchange(has_run_, true)) {
    for (size_t i = 0; i < before_.size(); ++i) {
      if (job_.spec.signature.buffers[i].written) shuttle_.upload(device_.pointers()[i], before_[i]);
    }
  }
  module.launch(stream_, device_.pointers(), job_.sizes);
  module.synchronize(stream_);
}

std::shared_future<void> Testbed::verdict() {
  for (size_t i = 0; i < result_.size(); ++i) {
    if (shuttle_.equal(result_[i], device_.pointers()[i])) continue;
    if (verdict_.valid()) std::exchange(verdict_, {}).wait();  // The reference may still be reading the old result.
    if (!changed_[i]) changed_[i] = std::make_unique_for_overwrite<std::byte[]>(before_[i].size());
    result_[i] = {changed_[i].get(), before_[i].size()};
    shuttle_.download(result_[i], device_.pointers()[i]);
  }
  if (!verdict_.valid()) {
    verdict_ = std::async(std::launch::async, [this] { require_right(job_, spans_of(before_), result_); });
  }
  return verdict_;
}

double Testbed::seconds_in_graph(const Module& module) {
  has_run_ = true;
  return seconds_per_call(stream_, true, [&] { module.launch(stream_, device_.pointers(), job_.sizes); });
}

}  // namespace ptxdma::cli
