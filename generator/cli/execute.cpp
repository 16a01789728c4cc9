#include "cli/execute.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace ptxdma::cli {
namespace {

constexpr int kAllocationAlignment = 256;

std::vector<size_t> lengths_of(const HostBuffers& buffers) {
  std::vector<size_t> lengths;
  for (const auto& buffer : buffers) lengths.push_back(buffer.size());
  return lengths;
}

}  // namespace

std::vector<int> worst_misalignments(const Signature& signature) {
  std::vector<int> misalignments;
  int64_t odd = 1;
  for (const BufferParam& buffer : signature.buffers) {
    misalignments.push_back(static_cast<int>(buffer.align * odd % kAllocationAlignment));
    odd += 2;
  }
  return misalignments;
}

void require_gpu(const char* command) {
  if (const auto no_gpu = why_no_gpu()) throw RunError(fmt::format("{} needs a GPU: {}", command, *no_gpu));
}

ptx::Target target_for(const Context& context) {
  return ptx::Target::for_device(context.arch() / 10, context.arch() % 10);
}

Module load_job(const Job& job, ptx::Target target) {
  const Kernel kernel = compile_job(job, target);
  // By way of the manifest's text, so that this runs exactly what `gen` writes.
  return naming(job.origin,
                [&] { return Module::from_text(ptx::print(kernel.program, target), write_manifest(kernel.manifest)); });
}

DeviceBuffers::DeviceBuffers(const Signature& signature, const std::vector<size_t>& lengths,
                             const std::vector<int>& misalignments) {
  for (size_t i = 0; i < lengths.size(); ++i) {
    const size_t align = std::max<size_t>(signature.buffers[i].align, kAllocationAlignment);
    const size_t lead = i < misalignments.size() ? misalignments[i] : 0;
    const DevicePointer start = memory_.emplace_back(align - kAllocationAlignment + lead + lengths[i]).pointer();
    pointers_.push_back(start + (-start.address % align + lead));
  }
}

DeviceBuffers::DeviceBuffers(const Signature& signature, StreamHandle stream, const HostBuffers& contents,
                             const std::vector<int>& misalignments)
    : DeviceBuffers(signature, lengths_of(contents), misalignments) {
  upload(stream, contents);
}

void DeviceBuffers::upload(StreamHandle stream, const HostBuffers& contents) const {
  for (size_t i = 0; i < contents.size(); ++i) ptxdma::upload(stream, pointers_[i], contents[i]);
}

void DeviceBuffers::download(StreamHandle stream, const HostBuffers& contents) const {
  for (size_t i = 0; i < contents.size(); ++i) ptxdma::download(stream, contents[i], pointers_[i]);
}

void run_on_gpu(const Module& module, const SizeValues& sizes, const HostBuffers& buffers,
                const std::vector<int>& misalignments) {
  const Stream stream;
  const DeviceBuffers device(module.manifest().signature, stream, buffers, misalignments);
  module.launch(stream, device.pointers(), sizes);
  module.synchronize(stream);
  device.download(stream, buffers);
}

void require_right(const Job& job, Buffers& before, Buffers& after, const WrittenMasks* written) {
  require_right(job, spans_of(before), spans_of(after), written);
}

void require_right(const Job& job, const HostBuffers& before, const HostBuffers& after, const WrittenMasks* written) {
  const auto differences = compare_with_reference(job.spec, job.sizes, before, after, written);
  if (!differences.empty()) {
    throw RunError(fmt::format("the result differs from the reference:\n  {}", fmt::join(differences, "\n  ")));
  }
}

}  // namespace ptxdma::cli
