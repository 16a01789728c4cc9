#include "embedding_bag.cuh"

using namespace embedding_bag_feeds;

constexpr int kBags = sums_feed::extent(0);
constexpr int kFeatures = sums_feed::extent(1);
constexpr int kRowsPerBag = rows_feed::extent(0) / kBags;

__device__ void embedding_bag_block(const Arguments& arguments) {
  Loop::run(arguments, [&](const Step& step) {
    for (int cell = threadIdx.x; cell < kBags * kFeatures; cell += Loop::compute_threads) {
      const int bag = cell / kFeatures;
      const int feature = cell % kFeatures;
      float sum = 0;
      for (int k = 0; k < kRowsPerBag; ++k) sum += step.rows_tile(bag * kRowsPerBag + k, feature);
      step.sums_tile(bag, feature) = sum;
    }
  });
}
