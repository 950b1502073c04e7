#include "image/cubin.h"

#include "image/errors.h"
#include "image/source_lines.h"

#include <algorithm>
#include <vector>

namespace stuntgpu::image {
namespace {

// The linker joins sections of one name. Each unit starts with its .version.
void add_units(std::string text, std::vector<std::string>& units) {
  constexpr std::string_view start = "\n.version";
  std::ranges::replace(text, '\0', '\n');
  size_t first = 0, version = text.find(start.substr(1));
  while (version != std::string::npos && (version = text.find(start, version + 1)) != std::string::npos) {
    units.push_back(text.substr(first, version - first));
    first = version;
  }
  text.erase(0, first);
  units.push_back(std::move(text));
}

} // namespace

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
    add_units(std::string(as_text(*lines)), units);
  }
  if (units.size() == 1) units[0] = with_source_lines(std::move(units[0]), elf);
  return units;
}

} // namespace stuntgpu::image
