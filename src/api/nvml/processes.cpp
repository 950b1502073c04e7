// Device queries: the processes on a card, and how busy they keep it.

#include "api/nvml/cards.h"

namespace stuntgpu::api {
namespace {

constexpr unsigned no_mig_instance = UINT32_MAX;

// In the order of nvmlProcessDetailList_t's modes. Only compute processes are ever listed.
enum class ProcessKind : unsigned { compute, graphics, mps };

template <class Info>
void store_processes(nvmlDevice_t device, ProcessKind kind, unsigned* count, Info* place) {
  const nvml::Card gpu = nvml::card_of(device);
  std::vector<Info> infos;
  for (const ledger::ProcessUsage& process : gpu.usage.processes) {
    Info info{.pid = unsigned(process.pid), .usedGpuMemory = process.bytes};
    if constexpr (requires { info.gpuInstanceId; }) info.gpuInstanceId = info.computeInstanceId = no_mig_instance;
    if (kind == ProcessKind::compute) infos.push_back(info);
  }
  nvml::store_list(count, place, infos);
}

// Video engines have nothing to do, and no period over which that was sampled.
void store_idle_engine(nvmlDevice_t device, unsigned* percent, unsigned* period) {
  nvml::card_of(device);
  out(percent) = 0;
  out(period) = 0;
}

} // namespace

void nvml::nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count, nvmlProcessInfo_t* infos) {
  store_processes(device, ProcessKind::compute, count, infos);
}

void nvml::nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned* count, nvmlProcessInfo_v2_t* infos) {
  store_processes(device, ProcessKind::compute, count, infos);
}

void nvml::nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned* count, nvmlProcessInfo_v1_t* infos) {
  store_processes(device, ProcessKind::compute, count, infos);
}

void nvml::nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t device, unsigned* count, nvmlProcessInfo_t* infos) {
  store_processes(device, ProcessKind::graphics, count, infos);
}

void nvml::nvmlDeviceGetGraphicsRunningProcesses_v2(nvmlDevice_t device, unsigned* count, nvmlProcessInfo_v2_t* infos) {
  store_processes(device, ProcessKind::graphics, count, infos);
}

void nvml::nvmlDeviceGetGraphicsRunningProcesses(nvmlDevice_t device, unsigned* count, nvmlProcessInfo_v1_t* infos) {
  store_processes(device, ProcessKind::graphics, count, infos);
}

void nvml::nvmlDeviceGetMPSComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count, nvmlProcessInfo_t* infos) {
  store_processes(device, ProcessKind::mps, count, infos);
}

void nvml::nvmlDeviceGetMPSComputeRunningProcesses_v2(nvmlDevice_t device, unsigned* count,
                                                      nvmlProcessInfo_v2_t* infos) {
  store_processes(device, ProcessKind::mps, count, infos);
}

void nvml::nvmlDeviceGetMPSComputeRunningProcesses(nvmlDevice_t device, unsigned* count, nvmlProcessInfo_v1_t* infos) {
  store_processes(device, ProcessKind::mps, count, infos);
}

void nvml::nvmlDeviceGetRunningProcessDetailList(nvmlDevice_t device, nvmlProcessDetailList_t* list) {
  require(list && list->version == nvmlProcessDetailList_v1 && ProcessKind(list->mode) <= ProcessKind::mps);
  store_processes(device, ProcessKind(list->mode), &list->numProcArrayEntries, list->procArray);
}

// Each sample is of one instant, so a card is either idle or fully busy.
void nvml::nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* utilization) {
  out(utilization) = {.gpu = card_of(device).usage.is_running_kernel ? 100U : 0U, .memory = 0};
}

void nvml::nvmlDeviceGetProcessUtilization(nvmlDevice_t device, nvmlProcessUtilizationSample_t* place, unsigned* count,
                                           unsigned long long last_seen) {
  const Card gpu = card_of(device);
  const uint64_t now = microseconds_since_1970();
  std::vector<nvmlProcessUtilizationSample_t> samples;
  for (const ledger::ProcessUsage& process : gpu.usage.processes) {
    if (process.is_running_kernel) samples.push_back({.pid = unsigned(process.pid), .timeStamp = now, .smUtil = 100});
  }
  require_own(!samples.empty() && now > last_seen, NVML_ERROR_NOT_FOUND);
  if (!place) out(count) = 0;
  store_list(count, place, samples);
}

void nvml::nvmlDeviceGetEncoderUtilization(nvmlDevice_t device, unsigned* percent, unsigned* period) {
  store_idle_engine(device, percent, period);
}

void nvml::nvmlDeviceGetDecoderUtilization(nvmlDevice_t device, unsigned* percent, unsigned* period) {
  store_idle_engine(device, percent, period);
}

void nvml::nvmlDeviceGetJpgUtilization(nvmlDevice_t device, unsigned* percent, unsigned* period) {
  store_idle_engine(device, percent, period);
}

void nvml::nvmlDeviceGetOfaUtilization(nvmlDevice_t device, unsigned* percent, unsigned* period) {
  store_idle_engine(device, percent, period);
}

} // namespace stuntgpu::api
