#include "ptxdma/device_properties.hpp"

#include "driver.hpp"

namespace ptxdma {
namespace {

DeviceProperties properties_of(int device) {
  size_t memory_bytes = 0;
  PTXDMA_CHECK(cuDeviceTotalMem, &memory_bytes, device);
  const auto attribute = [&](int which) { return cuda::attribute(device, which); };
  return {.name = cuda::name_of(device),
          .arch = cuda::arch_of(device),
          .multiprocessors = attribute(cuda::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .copy_engines = attribute(cuda::CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
          .memory_bytes = memory_bytes,
          .l2_bytes = attribute(cuda::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
          .shared_bytes_per_block = attribute(cuda::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
          .memory_clock_khz = attribute(cuda::CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
          .memory_bus_bits = attribute(cuda::CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)};
}

}  // namespace

std::vector<DeviceProperties> list_devices() {
  int count = 0;
  PTXDMA_CHECK(cuDeviceGetCount, &count);
  std::vector<DeviceProperties> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) devices.push_back(properties_of(cuda::device_at(ordinal)));
  return devices;
}

}  // namespace ptxdma
