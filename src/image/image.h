#pragma once

#include "image/target.h"
#include "support/error.h"

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace stuntgpu::image {

// The text of each translation unit. Only relocatable device code has more than one.
using PtxUnits = std::vector<std::string>;

// The device that an image is read for.
struct Gpu {
  unsigned capability = 0; // 80 for 8.0
  // Names a GPU that runs a target which this one does not, if it knows one.
  std::optional<std::string> (*other_for)(Target) = nullptr;
};

// The PTX that `gpu` would run from an image: a fatbin, a cubin
// that carries its PTX, or PTX text. `origin` names the image in messages.
// Throws Error: invalid_image with a byte offset, or no_binary_for_gpu with the cause and the flag that cures it.
PtxUnits extract_ptx(std::span<const std::byte> image, Gpu gpu, const std::string& origin);

// The same for an image whose size only its own headers tell, as the driver API hands it over, and for the wrapper
// that nvcc registers.
PtxUnits extract_ptx(const void* image, Gpu gpu, const std::string& origin);

// The same for relocatable device code, which has a fatbin for each translation unit. The first may give none.
PtxUnits extract_units(std::span<const std::span<const std::byte>> units, Gpu gpu, const std::string& origin);
PtxUnits extract_linked_ptx(std::span<const std::span<const std::byte>> units, Gpu gpu, const std::string& origin);

} // namespace stuntgpu::image
