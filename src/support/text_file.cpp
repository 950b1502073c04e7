#include "support/text_file.h"

#include "support/error.h"
#include "support/text.h"

#include <cstring>
#include <fmt/core.h>
#include <fstream>
#include <sstream>

namespace stuntgpu {

std::string read_text_file(const std::filesystem::path& file, size_t most_mebibytes) {
  const std::string name = file.string();
  const auto unreadable = [&](std::string_view cause) {
    return bad_input(fmt::format("cannot read {}: {}", name, cause));
  };
  if (name == "/dev/null") return {};

  // A pipe would be empty for the next process that reads it.
  std::error_code error;
  if (!is_regular_file(file, error)) throw unreadable(error ? error.message() : "it is not a plain file");
  const uintmax_t size = file_size(file);
  if (size > most_mebibytes << 20) throw bad_input(fmt::format("{} is larger than {} MiB", name, most_mebibytes));

  std::string text(size, '\0');
  if (!std::ifstream(file).read(text.data(), std::streamsize(size))) throw unreadable(std::strerror(errno));
  if (text.find('\0') != std::string::npos)
    throw bad_input(name + " is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  return text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
}

std::string read_own_file(const std::filesystem::path& file) {
  std::ostringstream contents;
  contents << std::ifstream(file).rdbuf();
  return std::move(contents).str();
}

} // namespace stuntgpu
