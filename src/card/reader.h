#pragma once

#include "card/description.h"

#include <filesystem>

namespace stuntgpu::card {

// Throws Error(invalid_value) if there is none of that name.
using FindBuiltIn = Description (*)(std::string_view name);

// Reads a TOML file and those that it extends. Throws Error(invalid_value) with "FILE:LINE: ...".
Description read_profile_file(const std::filesystem::path& file, FindBuiltIn find_built_in);

} // namespace stuntgpu::card
