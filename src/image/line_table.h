// The DWARF line tables of a cubin.
#pragma once

#include "image/elf.h"

#include <map>
#include <string>
#include <vector>

namespace stuntgpu::image {

struct LineTable {
  struct Row {
    uint64_t address = 0, file = 1, line = 1;
    uint64_t caller = 0; // for inlined code, an earlier row of the sequence, counted from 1
  };

  std::vector<std::string> files;                 // counted from 1
  std::map<uint64_t, std::vector<Row>> sequences; // by the index of their function's symbol
};

// It is empty if the section is missing, and ends where the section is damaged.
LineTable read_line_table(const Elf& cubin, std::string_view section);

} // namespace stuntgpu::image
