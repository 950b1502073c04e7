#include "device/translate.h"

#include "device/status.h"
#include "support/message.h"

#include <algorithm>
#include <fmt/core.h>

namespace stuntgpu::device {

ir::Kernel translate_kernel(const lower::Module& module, const std::string& name, const Profile& profile,
                            const Checks& checks) {
  // An overrun of one shared variable then meets no other.
  constexpr uint64_t shared_gap = 256;
  ir::Kernel kernel = ir::build_kernel(module.lower(name, checks.memory ? shared_gap : 0));
  const unsigned shared_limit = profile[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK];
  if (kernel.declared_shared_bytes() > shared_limit)
    fail(CUDA_ERROR_INVALID_PTX, fmt::format("{} has {} bytes of static shared memory, and the limit is {}",
                                             demangle(name), kernel.declared_shared_bytes(), shared_limit));
  return kernel;
}

void show_all_kernels(const lower::Module& module, const Observation& observation) {
  if (std::ranges::none_of(observation.observers(), &observe::Observer::wants_all_kernels)) return;
  if (module.text().find(".file") == std::string::npos) return;
  for (const std::string& name : module.kernel_names()) {
    try {
      observation.tell(&observe::Observer::loaded, ir::build_kernel(module.lower(name)));
    } catch (const Error&) {
      continue; // its launch will say why
    }
  }
}

} // namespace stuntgpu::device
