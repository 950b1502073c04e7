#include "device/kernel_figures.h"

#include "memory/arena.h"

#include <algorithm>

namespace stuntgpu::device {
namespace {

constexpr unsigned max_registers_per_thread = 255;
constexpr unsigned register_granule = 8;
// Four schedulers each hold a quarter of the registers, so warps get theirs in fours.
constexpr unsigned thread_granule = 4 * ir::warp_size;

unsigned declared_max_threads(const image::KernelOutline& outline, const Profile& profile) {
  const unsigned limit = profile[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK];
  const auto& bound = outline.required_threads ? outline.required_threads : outline.max_threads;
  return bound ? std::clamp<uint64_t>(bound->count(), 1, limit) : limit;
}

// The most registers with which a block of this size still fits.
unsigned register_budget(const Profile& profile, unsigned threads) {
  const unsigned share =
      profile[CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] / memory::round_up(threads, thread_granule);
  return std::min(share / register_granule * register_granule, max_registers_per_thread);
}

// The largest block that fits with this many registers.
unsigned thread_budget(const Profile& profile, unsigned registers) {
  if (registers == 0) return UINT32_MAX;
  const unsigned threads =
      profile[CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] / memory::round_up(registers, register_granule);
  return threads / thread_granule * thread_granule;
}

} // namespace

KernelFigures figures_of(const image::KernelOutline& outline, const Profile& profile) {
  const unsigned declared = declared_max_threads(outline, profile);
  return {.registers = outline.registers,
          .local_bytes = outline.local_bytes,
          .shared_bytes = outline.shared_bytes,
          .declared_max_threads = declared,
          .max_threads = std::min(declared, thread_budget(profile, outline.registers)),
          .required_block = outline.required_threads,
          .parameters = outline.parameters};
}

KernelFigures figures_of(const exec::Kernel& kernel, const lower::LaunchBounds& bounds,
                         const image::KernelOutline* compiled, const Profile& profile) {
  image::KernelOutline outline{.local_bytes = compiled ? compiled->local_bytes : kernel.ir().local_bytes,
                               .shared_bytes = kernel.ir().declared_shared_bytes(),
                               .max_threads = bounds.max_threads,
                               .required_threads = bounds.required_threads};
  auto& parameters = outline.parameters.emplace();
  for (const ir::Parameter& parameter : kernel.ir().parameters)
    parameters.push_back({parameter.offset, parameter.size});

  // An estimate must never be the reason that a launch is refused.
  outline.registers =
      compiled ? compiled->registers
               : std::min({kernel.register_estimate(), register_budget(profile, declared_max_threads(outline, profile)),
                           bounds.max_registers.value_or(max_registers_per_thread)});
  return figures_of(outline, profile);
}

} // namespace stuntgpu::device
