// Captures an embedding lookup and its download in a CUDA graph, and replays it with new token ids. The ids lie in
// pinned host memory, which the kernel reads directly.

#include <algorithm>
#include <ptxdma/mirrored_array.hpp>
#include <random>

#include "embedding_lookup.ptxdma.hpp"
#include "example.hpp"

namespace {

constexpr size_t kTokens = 16;
constexpr size_t kVocabulary = 500;
constexpr size_t kWidth = 768;
using Half = uint16_t;

bool replays() {
  const ptxdma::Context context;
  const ptxdma::Stream stream;
  const ptxdma::kernels::embedding_lookup::Kernel lookup;

  std::minstd_rand random;
  ptxdma::MirroredArray<Half> table(kVocabulary * kWidth);
  for (Half& value : table.host()) value = static_cast<Half>(random());
  table.push(stream);
  const ptxdma::PinnedBuffer id_buffer(kTokens * sizeof(int64_t));
  const std::span ids = id_buffer.span<int64_t>();
  ptxdma::MirroredArray<Half> embeddings(kTokens * kWidth);

  // The graph keeps the pointers and the sizes; only the memory's contents may change between replays.
  const ptxdma::Graph step(stream, [&] {
    lookup.launch(stream, {.table = table.device(),
                           .ids = id_buffer.pointer(),
                           .embeddings = embeddings.device(),
                           .tokens = kTokens,
                           .vocabulary = kVocabulary});
    ptxdma::download_async(stream, std::as_writable_bytes(embeddings.host()), embeddings.device());
  });

  for (int replay = 0; replay < 10; ++replay) {
    for (int64_t& id : ids) id = static_cast<int64_t>(random() % kVocabulary);
    step.launch(stream);
    lookup.synchronize(stream);
    for (size_t token = 0; token < kTokens; ++token) {
      const std::span row = table.host().subspan(ids[token] * kWidth, kWidth);
      if (!std::ranges::equal(row, embeddings.host().subspan(token * kWidth, kWidth))) return false;
    }
  }

  ids[3] = kVocabulary;
  step.launch(stream);
  try {
    lookup.synchronize(stream);
    return false;
  } catch (const ptxdma::IndexError& error) {
    std::printf("a bad id is reported from a graph too: %s\n", error.what());
    return error.status().position == 3;
  }
}

}  // namespace

int main() { return run_gpu_example(replays); }
