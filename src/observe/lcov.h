// Counts by source line, as lcov's trace files hold them.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace stuntgpu::observe {

struct FileCoverage {
  struct Function {
    uint32_t line = 0;
    uint64_t calls = 0;
  };
  struct Branch {
    uint64_t taken = 0, not_taken = 0;
  };

  std::map<std::string, Function> functions;
  std::map<uint32_t, uint64_t> lines;
  std::map<std::pair<uint32_t, uint32_t>, Branch> branches; // by line, and number on that line
};
using CoverageByFile = std::map<std::string, FileCoverage>;

std::string to_lcov(const CoverageByFile& coverage);
// Reads what `to_lcov` has written, and adds up the records of each file.
CoverageByFile from_lcov(std::string_view text);

} // namespace stuntgpu::observe
