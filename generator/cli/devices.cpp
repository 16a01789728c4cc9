#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/measure.hpp"
#include "ptxdma/device_properties.hpp"

namespace ptxdma::cli {
namespace {

/// Long enough to hide a copy's fixed cost, and short enough for a slow link.
constexpr size_t kLinkBytes = size_t{64} << 20;

void print_row(std::string_view label, const std::string& value) { fmt::print("  {:26}{}\n", label, value); }

std::string rate(size_t bytes, double seconds) {
  return fmt::format("{:.1f} GB/s", static_cast<double>(bytes) / seconds / 1e9);
}

void print_properties(const DeviceProperties& device) {
  print_row("target", fmt::format("sm_{}", device.arch));
  print_row("multiprocessors", std::to_string(device.multiprocessors));
  print_row("copy engines", std::to_string(device.copy_engines));
  print_row("shared memory per block", fmt::format("{} KiB", device.shared_bytes_per_block >> 10));
  print_row("L2 cache", fmt::format("{} KiB", device.l2_bytes >> 10));
  print_row("memory", fmt::format("{} MiB, {} bits at {} MHz", device.memory_bytes >> 20, device.memory_bus_bits,
                                  device.memory_clock_khz / 1000));
  print_row("peak bandwidth", fmt::format("{:.1f} GB/s", device.peak_bytes_per_second() / 1e9));
}

void print_link(std::string_view kind, std::span<std::byte> host) {
  const Stream stream;
  const DeviceBuffer device(host.size());
  const double up = seconds_per_call(stream, false, [&] { upload_async(stream, device.pointer(), host); });
  const double down = seconds_per_call(stream, false, [&] { download_async(stream, host, device.pointer()); });
  print_row(fmt::format("{} host memory", kind),
            fmt::format("{} up, {} down", rate(host.size(), up), rate(host.size(), down)));
}

void print_copies(int ordinal) {
  const Context context(ordinal);
  print_row("copy on the device", rate(2 * kCopyBytes, time_copy(kCopyBytes, false)) + ", read plus written");
  std::vector<std::byte> pageable(kLinkBytes);
  print_link("pageable", pageable);
  print_link("pinned", PinnedBuffer(kLinkBytes).span());
}

}  // namespace

int devices(const Options& options) {
  int exit_code = 0;
  int ordinal = 0;
  for (const DeviceProperties& device : list_devices()) {
    fmt::print("GPU {}: {}\n", ordinal, device.name);
    print_properties(device);
    try {
      if (!options.no_copies) print_copies(ordinal);
    } catch (const RunError& error) {  // One that is full or busy must not hide the others.
      complain(fmt::format("GPU {}: {}", ordinal, error.what()));
      exit_code = kExitFailure;
    }
    ++ordinal;
  }
  return exit_code;
}

}  // namespace ptxdma::cli
