#pragma once

#include "image/elf.h"

#include <string>

namespace stuntgpu::image {

// The PTX in a cubin has empty lines where its .loc directives were. This writes them back, from the tables that give
// each machine instruction's line of PTX and of source. Every line keeps its number.
std::string with_source_lines(std::string ptx, const Elf& cubin);

} // namespace stuntgpu::image
