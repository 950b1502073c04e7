// Multi-instance GPU management. A card that has the mode has it off.

#include "api/nvml/cards.h"

namespace stuntgpu::api {

void nvml::nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* current, unsigned* pending) {
  card_of(device).reported(Figure::mig_capable);
  out(current) = NVML_DEVICE_MIG_DISABLE;
  out(pending) = NVML_DEVICE_MIG_DISABLE;
}

void nvml::nvmlDeviceIsMigDeviceHandle(nvmlDevice_t device, unsigned* is_mig_device) {
  card_of(device);
  out(is_mig_device) = false;
}

void nvml::nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
  card_of(device);
  out(count) = 0;
}

void nvml::nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned, nvmlDevice_t*) {
  card_of(device).reported(Figure::mig_capable);
  throw own_error(NVML_ERROR_NOT_FOUND);
}

void nvml::nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned*) { decline(device); }
void nvml::nvmlDeviceGetComputeInstanceId(nvmlDevice_t device, unsigned*) { decline(device); }

} // namespace stuntgpu::api
