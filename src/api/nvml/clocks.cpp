// Device queries: clocks. A card stays in its fastest state.

#include "api/nvml/cards.h"

namespace stuntgpu::api {

void nvml::nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* megahertz) {
  const Card gpu = card_of(device);
  require(type < NVML_CLOCK_COUNT);
  require_own(type != NVML_CLOCK_VIDEO, NVML_ERROR_NOT_SUPPORTED);
  const auto kilohertz =
      type == NVML_CLOCK_MEM ? CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE : CU_DEVICE_ATTRIBUTE_CLOCK_RATE;
  out(megahertz) = gpu.profile[kilohertz] / 1000;
}

void nvml::nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* megahertz) {
  nvml::nvmlDeviceGetMaxClockInfo(device, type, megahertz);
}

void nvml::nvmlDeviceGetApplicationsClock(nvmlDevice_t device, nvmlClockType_t type, unsigned* megahertz) {
  nvml::nvmlDeviceGetMaxClockInfo(device, type, megahertz);
}

void nvml::nvmlDeviceGetDefaultApplicationsClock(nvmlDevice_t device, nvmlClockType_t type, unsigned* megahertz) {
  nvml::nvmlDeviceGetMaxClockInfo(device, type, megahertz);
}

void nvml::nvmlDeviceGetClock(nvmlDevice_t device, nvmlClockType_t type, nvmlClockId_t id, unsigned* megahertz) {
  require(id < NVML_CLOCK_ID_COUNT);
  nvml::nvmlDeviceGetMaxClockInfo(device, type, megahertz);
}

void nvml::nvmlDeviceGetPerformanceState(nvmlDevice_t device, nvmlPstates_t* state) {
  card_of(device);
  out(state) = NVML_PSTATE_0;
}

void nvml::nvmlDeviceGetPowerState(nvmlDevice_t device, nvmlPstates_t* state) {
  nvml::nvmlDeviceGetPerformanceState(device, state);
}

void nvml::nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device, unsigned long long* reasons) {
  card_of(device);
  out(reasons) = nvmlClocksEventReasonNone;
}

void nvml::nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device, unsigned long long* reasons) {
  nvml::nvmlDeviceGetCurrentClocksEventReasons(device, reasons);
}

} // namespace stuntgpu::api
