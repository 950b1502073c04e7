#pragma once

#include "device/handles.h"
#include "image/image.h"

#include <cuda.h>

namespace stuntgpu::device {

// A run of the linker. It joins the inputs' PTX, and its output is PTX too, which every loader here takes for a cubin.
class Link : public Named<CUlinkState> {
public:
  // The options stay the program's, and must last as long as the link.
  Link(image::Gpu gpu, std::span<CUjit_option> option_names, void** option_values)
      : option_names(option_names), option_values(option_values), gpu_(gpu) {}

  void add(CUjitInputType type, std::span<const std::byte> input, const std::string& origin);
  // Throws Error for a symbol that is defined twice, or used and not defined.
  const std::string& complete();

  const std::span<CUjit_option> option_names;
  void** const option_values;

private:
  const image::Gpu gpu_;
  image::PtxUnits units_;
  std::string output_;
};

} // namespace stuntgpu::device
