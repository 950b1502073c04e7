// System queries.

#include "api/nvml/cards.h"
#include <fmt/core.h>
#include <fstream>

namespace stuntgpu::api {
namespace {

// The driver that came with CUDA 13.0. Clients compare it with the least that their toolkit needs.
constexpr std::string_view display_driver_version = "580.65.06";

} // namespace

void nvml::nvmlSystemGetDriverVersion(char* version, unsigned length) {
  check_session();
  store_whole_text(version, length, display_driver_version);
}

void nvml::nvmlSystemGetNVMLVersion(char* version, unsigned length) {
  store_whole_text(version, length, fmt::format("{}.{}", NVML_API_VERSION, display_driver_version));
}

void nvml::nvmlSystemGetCudaDriverVersion_v2(int* version) { out(version) = CUDA_VERSION; }
void nvml::nvmlSystemGetCudaDriverVersion(int* version) { nvml::nvmlSystemGetCudaDriverVersion_v2(version); }

void nvml::nvmlSystemGetProcessName(unsigned pid, char* name, unsigned length) {
  check_session();
  require(name && length > 0);
  std::ifstream arguments(fmt::format("/proc/{}/cmdline", pid));
  std::string program;
  require_own(bool(std::getline(arguments, program, '\0')), NVML_ERROR_NOT_FOUND);
  store_text(name, length, program);
}

void nvml::nvmlGetExcludedDeviceCount(unsigned* count) { out(count) = 0; }

} // namespace stuntgpu::api
