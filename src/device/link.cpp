#include "device/link.h"

#include "device/status.h"
#include "image/host_file.h"
#include "lower/module.h"
#include "support/message.h"

namespace stuntgpu::device {

void Link::add(CUjitInputType type, std::span<const std::byte> input, const std::string& origin) {
  require(unsigned(type) < CU_JIT_NUM_INPUT_TYPES && !input.empty());
  if (type == CU_JIT_INPUT_NVVM) throw unsupported("linking LTO IR in the driver");
  const bool is_host_code = type == CU_JIT_INPUT_OBJECT || type == CU_JIT_INPUT_LIBRARY;
  image::PtxUnits units = is_host_code ? image::extract_units(image::relocatable_units_in(input, origin), gpu_, origin)
                                       : image::extract_ptx(input, gpu_, origin);
  for (std::string& unit : units) {
    const lower::Module checked_alone({unit}, origin); // so that an error names this input
    units_.push_back(std::move(unit));
  }
}

const std::string& Link::complete() {
  require(!units_.empty());
  const lower::Module module(units_, "<linked module>");
  if (const auto name = module.unresolved_symbol())
    fail(CUDA_ERROR_NOT_FOUND, "undefined reference to " + demangle(*name) + " in the linked device code");
  return output_ = module.text();
}

} // namespace stuntgpu::device
