// Device queries: memory and its errors.

#include "api/nvml/cards.h"

namespace stuntgpu::api {

void nvml::nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  const Card gpu = card_of(device);
  const uint64_t total = gpu.profile.memory_bytes;
  const uint64_t used = std::min(gpu.usage.bytes, total);
  out(memory) = {.total = total, .free = total - used, .used = used};
}

// A profile's memory is what CUDA may use, so none of it is reserved.
void nvml::nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  nvmlMemory_t plain;
  nvml::nvmlDeviceGetMemoryInfo(device, &plain);
  versioned(memory, nvmlMemory_v2) = {
      .version = nvmlMemory_v2, .total = plain.total, .reserved = 0, .free = plain.free, .used = plain.used};
}

void nvml::nvmlDeviceGetBAR1MemoryInfo(nvmlDevice_t device, nvmlBAR1Memory_t* memory) {
  const uint64_t total = uint64_t{card_of(device).reported(Figure::bar1_mib)} << 20;
  out(memory) = {.bar1Total = total, .bar1Free = total, .bar1Used = 0};
}

void nvml::nvmlDeviceGetMemoryBusWidth(nvmlDevice_t device, unsigned* bits) {
  out(bits) = card_of(device).profile[CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH];
}

void nvml::nvmlDeviceGetDefaultEccMode(nvmlDevice_t device, nvmlEnableState_t* mode) {
  require_own(card_of(device).profile[CU_DEVICE_ATTRIBUTE_ECC_ENABLED], NVML_ERROR_NOT_SUPPORTED);
  out(mode) = NVML_FEATURE_ENABLED;
}

void nvml::nvmlDeviceGetEccMode(nvmlDevice_t device, nvmlEnableState_t* current, nvmlEnableState_t* pending) {
  nvml::nvmlDeviceGetDefaultEccMode(device, current);
  out(pending) = *current;
}

void nvml::nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t type, nvmlEccCounterType_t counter,
                                       unsigned long long* count) {
  const Card gpu = card_of(device);
  require(type < NVML_MEMORY_ERROR_TYPE_COUNT && counter < NVML_ECC_COUNTER_TYPE_COUNT);
  require_own(gpu.profile[CU_DEVICE_ATTRIBUTE_ECC_ENABLED], NVML_ERROR_NOT_SUPPORTED);
  out(count) = type == NVML_MEMORY_ERROR_TYPE_UNCORRECTED ? gpu.usage.faults.ecc_errors : 0;
}

// Every injected error lies in device memory.
void nvml::nvmlDeviceGetMemoryErrorCounter(nvmlDevice_t device, nvmlMemoryErrorType_t type,
                                           nvmlEccCounterType_t counter, nvmlMemoryLocation_t location,
                                           unsigned long long* count) {
  require(location < NVML_MEMORY_LOCATION_COUNT);
  nvml::nvmlDeviceGetTotalEccErrors(device, type, counter, count);
  if (location != NVML_MEMORY_LOCATION_DEVICE_MEMORY) *count = 0;
}

} // namespace stuntgpu::api
