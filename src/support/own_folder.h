#pragma once

#include <dlfcn.h>
#include <filesystem>

namespace stuntgpu {

// That of the library which this code is part of.
inline std::filesystem::path own_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(own_folder), &library);
  return std::filesystem::absolute(library.dli_fname).parent_path();
}

} // namespace stuntgpu
