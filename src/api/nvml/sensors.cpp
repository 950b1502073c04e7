// Device queries: power, temperature and fans. They read as on an idle card, whatever runs.

#include "api/nvml/cards.h"

namespace stuntgpu::api {

void nvml::nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* milliwatts) {
  out(milliwatts) = card_of(device).reported(Figure::idle_power_mw);
}

void nvml::nvmlDeviceGetPowerManagementMode(nvmlDevice_t device, nvmlEnableState_t* mode) {
  out(mode) = state_of(card_of(device).profile[Figure::power_limit_mw] != 0);
}

void nvml::nvmlDeviceGetPowerManagementLimit(nvmlDevice_t device, unsigned* milliwatts) {
  out(milliwatts) = card_of(device).reported(Figure::power_limit_mw);
}

void nvml::nvmlDeviceGetPowerManagementDefaultLimit(nvmlDevice_t device, unsigned* milliwatts) {
  nvml::nvmlDeviceGetPowerManagementLimit(device, milliwatts);
}

void nvml::nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned* milliwatts) {
  nvml::nvmlDeviceGetPowerManagementLimit(device, milliwatts);
}

void nvml::nvmlDeviceGetPowerManagementLimitConstraints(nvmlDevice_t device, unsigned* least, unsigned* most) {
  const Card gpu = card_of(device);
  out(most) = gpu.reported(Figure::max_power_limit_mw);
  out(least) = gpu.profile[Figure::min_power_limit_mw];
}

void nvml::nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor, unsigned* celsius) {
  const Card gpu = card_of(device);
  require(sensor == NVML_TEMPERATURE_GPU);
  out(celsius) = gpu.reported(Figure::idle_temperature_c);
}

void nvml::nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t* temperature) {
  unsigned celsius = 0;
  nvml::nvmlDeviceGetTemperature(device, versioned(temperature, nvmlTemperature_v1).sensorType, &celsius);
  temperature->temperature = int(celsius);
}

void nvml::nvmlDeviceGetTemperatureThreshold(nvmlDevice_t device, nvmlTemperatureThresholds_t threshold,
                                             unsigned* celsius) {
  const Card gpu = card_of(device);
  require(threshold < NVML_TEMPERATURE_THRESHOLD_COUNT);
  const bool is_shutdown = threshold == NVML_TEMPERATURE_THRESHOLD_SHUTDOWN;
  require_own(is_shutdown || threshold == NVML_TEMPERATURE_THRESHOLD_SLOWDOWN, NVML_ERROR_NOT_SUPPORTED);
  out(celsius) = gpu.reported(is_shutdown ? Figure::shutdown_temperature_c : Figure::slowdown_temperature_c);
}

void nvml::nvmlDeviceGetNumFans(nvmlDevice_t device, unsigned* count) {
  out(count) = card_of(device).profile[Figure::fan_count];
}

void nvml::nvmlDeviceGetFanSpeed_v2(nvmlDevice_t device, unsigned fan, unsigned* percent) {
  const Card gpu = card_of(device);
  require(fan < gpu.reported(Figure::fan_count));
  out(percent) = gpu.profile[Figure::idle_fan_percent];
}

void nvml::nvmlDeviceGetFanSpeed(nvmlDevice_t device, unsigned* percent) {
  nvml::nvmlDeviceGetFanSpeed_v2(device, 0, percent);
}

} // namespace stuntgpu::api
