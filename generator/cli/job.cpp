#include "cli/job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "cli/files.hpp"
#include "ptxdma/arguments.hpp"

namespace ptxdma::cli {
namespace {

constexpr uint64_t kSeed = 1;

size_t find_buffer(const Job& job, const char* flag, const std::string& name) {
  std::vector<std::string_view> names;
  for (const BufferParam& buffer : job.spec.signature.buffers) {
    if (buffer.name == name) return names.size();
    names.push_back(buffer.name);
  }
  throw InputError(
      fmt::format("{}: {} {}: there is no such buffer; use one of {}", job.origin, flag, name, fmt::join(names, ", ")));
}

}  // namespace

std::pair<std::string, std::string> split_assignment(const char* flag, const std::string& text, const char* form) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == text.size()) {
    throw InputError(fmt::format("{} {}: write it as {} {}", flag, text, flag, form));
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

int64_t parse_integer(const std::string& digits) {
  int64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end) {
    throw InputError(fmt::format("'{}' is not a 64-bit integer; write it in digits", digits));
  }
  return value;
}

SizeValues parse_sizes(const std::vector<std::string>& assignments) {
  SizeValues sizes;
  for (const std::string& assignment : assignments) {
    const auto [name, digits] = split_assignment("--set", assignment, "NAME=VALUE");
    const int64_t value = naming("--set " + assignment, [&text = digits] { return parse_integer(text); });
    if (!sizes.emplace(name, value).second) throw InputError(fmt::format("--set {}: given twice; keep one", name));
  }
  return sizes;
}

Job make_job(std::string origin, Spec spec, const SizeValues& given) {
  SizeValues sizes = typical_sizes(spec.signature);
  for (const auto& [name, value] : given) sizes[name] = value;
  naming(origin, [&] { check_sizes(spec.signature, sizes); });
  return {std::move(origin), std::move(spec), std::move(sizes)};
}

Kernel compile_job(const Job& job, ptx::Target target) {
  return naming(job.origin, [&] {
    Kernel kernel = compile(job.spec, target);
    grid_blocks(kernel.manifest, job.sizes);
    return kernel;
  });
}

std::vector<size_t> buffer_lengths(const Job& job) {
  const Signature& signature = job.spec.signature;
  std::vector<size_t> lengths;
  for (const BufferParam& buffer : signature.buffers)
    lengths.push_back(bytes_needed(signature, buffer.name, job.sizes));
  return lengths;
}

Buffers random_contents(const Job& job) { return random_buffers(job.spec, job.sizes, kSeed); }

std::vector<BufferFile> parse_buffer_files(const Job& job, const char* flag,
                                           const std::vector<std::string>& assignments) {
  std::vector<BufferFile> files;
  for (const std::string& assignment : assignments) {
    const auto [name, path] = split_assignment(flag, assignment, "BUFFER=FILE");
    const size_t buffer = find_buffer(job, flag, name);
    if (std::ranges::contains(files, buffer, &BufferFile::buffer)) {
      throw InputError(fmt::format("{} {}: given twice; keep one", flag, name));
    }
    files.push_back({buffer, path});
  }
  return files;
}

Buffers initial_contents(const Job& job, const std::vector<BufferFile>& inputs,
                         const std::vector<BufferFile>& outputs) {
  if (inputs.empty() && outputs.empty()) return random_contents(job);

  const std::vector<BufferParam>& params = job.spec.signature.buffers;
  for (size_t i = 0; i < params.size(); ++i) {
    if (params[i].read && !std::ranges::contains(inputs, i, &BufferFile::buffer)) {
      throw InputError(
          fmt::format("{0}: buffer '{1}' is read, and once any file is given every such buffer needs one; add "
                      "--in {1}=FILE",
                      job.origin, params[i].name));
    }
  }
  const std::vector<size_t> lengths = buffer_lengths(job);
  Buffers buffers(params.size());
  for (const auto& [i, path] : inputs) {
    buffers[i] = read_bytes(path, lengths[i], std::ranges::contains(outputs, i, &BufferFile::buffer));
    if (buffers[i].size() < lengths[i]) {
      throw InputError(
          fmt::format("{}: has {} bytes, but the views of buffer '{}' span {}; give a longer file, or correct the "
                      "spec's shape or sizes",
                      path, buffers[i].size(), params[i].name, lengths[i]));
    }
  }
  for (size_t i = 0; i < params.size(); ++i) buffers[i].resize(std::max(buffers[i].size(), lengths[i]));
  return buffers;
}

}  // namespace ptxdma::cli
