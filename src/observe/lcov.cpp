#include "observe/lcov.h"

#include "support/text.h"

#include <algorithm>
#include <cstdlib>
#include <fmt/core.h>
#include <utility>

namespace stuntgpu::observe {
namespace {

std::string function_records(const FileCoverage& file) {
  std::string text;
  size_t hit = 0;
  for (const auto& [name, function] : file.functions) text += fmt::format("FN:{},{}\n", function.line, name);
  for (const auto& [name, function] : file.functions) {
    text += fmt::format("FNDA:{},{}\n", function.calls, name);
    hit += function.calls > 0;
  }
  return text + fmt::format("FNF:{}\nFNH:{}\n", file.functions.size(), hit);
}

std::string branch_records(const FileCoverage& file) {
  std::string text;
  size_t hit = 0;
  for (const auto& [place, branch] : file.branches) {
    const bool was_reached = branch.taken + branch.not_taken > 0;
    for (const auto& [side, count] : {std::pair{0, branch.taken}, {1, branch.not_taken}}) {
      const std::string shown = was_reached ? std::to_string(count) : "-";
      text += fmt::format("BRDA:{},{},{},{}\n", place.first, place.second, side, shown);
      hit += count > 0;
    }
  }
  return text + fmt::format("BRF:{}\nBRH:{}\n", 2 * file.branches.size(), hit);
}

std::string line_records(const FileCoverage& file) {
  std::string text;
  size_t hit = 0;
  for (const auto& [line, count] : file.lines) {
    text += fmt::format("DA:{},{}\n", line, count);
    hit += count > 0;
  }
  return text + fmt::format("LF:{}\nLH:{}\n", file.lines.size(), hit);
}

// The format has no way to escape the end of a line.
std::string on_one_line(std::string path) {
  std::ranges::replace_if(path, [](char letter) { return letter == '\n' || letter == '\r'; }, '?');
  return path;
}

void add_record(FileCoverage& file, std::string_view tag, const std::vector<std::string>& fields) {
  const auto number = [&](size_t n) { return std::strtoull(fields[n].c_str(), nullptr, 10); };
  if (tag == "FN" && fields.size() == 2) file.functions[fields[1]].line = uint32_t(number(0));
  if (tag == "FNDA" && fields.size() == 2) file.functions[fields[1]].calls += number(0);
  if (tag == "DA" && fields.size() == 2) file.lines[uint32_t(number(0))] += number(1);
  if (tag == "BRDA" && fields.size() == 4) {
    FileCoverage::Branch& branch = file.branches[{uint32_t(number(0)), uint32_t(number(1))}];
    (number(2) == 0 ? branch.taken : branch.not_taken) += number(3);
  }
}

} // namespace

std::string to_lcov(const CoverageByFile& coverage) {
  std::string text;
  for (const auto& [name, file] : coverage) {
    const std::string records = function_records(file) + branch_records(file) + line_records(file);
    text += fmt::format("SF:{}\n{}end_of_record\n", on_one_line(name), records);
  }
  return text;
}

CoverageByFile from_lcov(std::string_view text) {
  CoverageByFile coverage;
  FileCoverage* file = nullptr;
  for (const std::string& line : split(text, "\n")) {
    const size_t colon = line.find(':');
    const std::string tag = line.substr(0, colon), value = line.substr(colon + 1);
    if (tag == "SF")
      file = &coverage[value];
    else if (file)
      add_record(*file, tag, split(value, ","));
  }
  return coverage;
}

} // namespace stuntgpu::observe
