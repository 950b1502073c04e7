#include "image/elf.h"

namespace stuntgpu::image {

bool has_elf_magic(Bytes bytes) { return bytes.size() >= SELFMAG && std::memcmp(bytes.data(), ELFMAG, SELFMAG) == 0; }

std::optional<Elf> Elf::parse(Bytes file) {
  const auto header = read<Elf64_Ehdr>(file);
  if (!header || !has_elf_magic(file)) return std::nullopt;
  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB) return std::nullopt;

  // Numbers too great for the header's 16 bits are kept in section 0.
  const Elf64_Shdr first =
      header->e_shoff ? read<Elf64_Shdr>(file, header->e_shoff).value_or(Elf64_Shdr{}) : Elf64_Shdr{};
  const uint64_t section_count = header->e_shnum ? header->e_shnum : uint32_t(first.sh_size);
  const uint32_t names_index = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;

  const auto segments = slice(file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
  const auto sections = slice(file, header->e_shoff, section_count * sizeof(Elf64_Shdr));
  if (!segments || !sections) return std::nullopt;

  Elf elf;
  elf.file_ = file;
  elf.header_ = *header;
  elf.segments_ = Records<Elf64_Phdr>(*segments);
  elf.sections_ = Records<Elf64_Shdr>(*sections);
  elf.section_names_ = elf.contents_at(names_index);
  return elf;
}

std::optional<Elf64_Shdr> Elf::find_section(std::string_view wanted) const {
  for (const Elf64_Shdr section : sections_) {
    if (name(section) == wanted) return section;
  }
  return std::nullopt;
}

std::optional<Bytes> Elf::contents(const Elf64_Shdr& section) const {
  if (section.sh_type == SHT_NOBITS) return Bytes{};
  return slice(file_, section.sh_offset, section.sh_size);
}

SymbolTable Elf::symbol_table(uint32_t type) const {
  const Table table = find_table(type);
  return {Records<Elf64_Sym>(table.records), table.strings};
}

bool Elf::needs_library(std::string_view soname) const {
  bool is_needed = false;
  for_each_dynamic(DT_NEEDED, [&](std::string_view name) { is_needed |= name == soname; });
  return is_needed;
}

std::string_view Elf::soname() const {
  std::string_view found;
  for_each_dynamic(DT_SONAME, [&](std::string_view name) { found = name; });
  return found;
}

Bytes Elf::contents_at(uint32_t index) const {
  const auto section = sections_.at(index);
  return section ? contents(*section).value_or(Bytes{}) : Bytes{};
}

Elf::Table Elf::find_table(uint32_t type) const {
  for (const Elf64_Shdr section : sections_) {
    if (section.sh_type == type) return {contents(section).value_or(Bytes{}), contents_at(section.sh_link)};
  }
  return {};
}

} // namespace stuntgpu::image
