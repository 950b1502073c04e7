#pragma once

#include <filesystem>
#include <string>

namespace stuntgpu {

// A file of settings that a user has written, without its byte-order mark. Throws Error(invalid_value) with the cause.
std::string read_text_file(const std::filesystem::path& file, size_t most_mebibytes = 64);

// A file that stuntgpu has written, byte for byte; empty if it cannot be read.
std::string read_own_file(const std::filesystem::path& file);

} // namespace stuntgpu
