// How the instructions for textures and surfaces name a place in one.
#pragma once

#include "lower/context.h"

#include <span>

namespace stuntgpu::lower {

using Operands = std::span<const ptx::Operand>;

struct Geometry {
  uint8_t coordinates = 1;
  bool layered = false, cube = false;
  bool multisample = false; // CUDA makes no texture with several samples, so the sample's number is not read

  unsigned first_coordinate() const { return (layered ? 1 : 0) + (multisample ? 1 : 0); }
};

Geometry take_geometry(Context& c);
// An object's handle is in a register, a module's reference is named by its address, and a parameter holds a handle.
Value read_handle(Context& c, const ptx::Operand& operand);
// Any further elements are padding.
std::vector<ptx::Operand> leading_elements(Context& c, const ptx::Operand& operand, unsigned count);
Operands bracketed(const Context& c, const ptx::Operand& operand, size_t least, size_t most);

} // namespace stuntgpu::lower
