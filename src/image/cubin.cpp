#include "image/cubin.h"

#include "image/errors.h"
#include "image/source_lines.h"

#include <algorithm>
#include <vector>

namespace stuntgpu::image {

Elf parse_cubin(Bytes cubin, std::string_view origin) {
  const std::optional<Elf> elf = Elf::parse(cubin);
  if (!elf) throw broken_image(origin, 0, "the cubin's ELF headers are damaged or cut short");
  if (elf->header().e_machine != EM_CUDA) {
    throw broken_image(origin, offsetof(Elf64_Ehdr, e_machine), "this ELF file is not a cubin");
  }
  return *elf;
}

std::vector<std::string> ptx_in_cubin(Bytes cubin, std::string_view origin) {
  const Elf elf = parse_cubin(cubin, origin);
  std::vector<std::string> units;
  for (const Elf64_Shdr section : elf.sections()) {
    // Relocatable code adds a number to the name, and a linked cubin has one such section for each unit.
    if (!elf.name(section).starts_with(".nv_debug_ptx_txt")) continue;
    const std::optional<Bytes> lines = elf.contents(section);
    if (!lines) throw broken_image(origin, section.sh_offset, "the cubin's PTX claims more bytes than there are");
    std::ranges::replace(units.emplace_back(as_text(*lines)), '\0', '\n');
  }
  if (units.size() == 1) units[0] = with_source_lines(std::move(units[0]), elf);
  return units;
}

} // namespace stuntgpu::image
