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

// For PTX that another GPU would run. Its text ends with the advice to choose one.
struct UnfitPtx : Error {
  UnfitPtx(const std::string& text, Target target) : Error(Status::no_binary_for_gpu, text), target(target) {}
  Target target;
};

// The PTX that a device of compute capability `capability` (80 for 8.0) would run from an image: a fatbin, a cubin
// that carries its PTX, or PTX text. `origin` names the image in messages.
// Throws Error: invalid_image with a byte offset, or no_binary_for_gpu with the cause and the flag that cures it.
PtxUnits extract_ptx(std::span<const std::byte> image, unsigned capability, const std::string& origin);

// The same for an image whose size only its own headers tell, as the driver API hands it over, and for the wrapper
// that nvcc registers.
PtxUnits extract_ptx(const void* image, unsigned capability, const std::string& origin);

// The same for relocatable device code, which has a fatbin for each translation unit. The first may give none.
PtxUnits extract_units(std::span<const std::span<const std::byte>> units, unsigned capability,
                       const std::string& origin);
PtxUnits extract_linked_ptx(std::span<const std::span<const std::byte>> units, unsigned capability,
                            const std::string& origin);

} // namespace stuntgpu::image
