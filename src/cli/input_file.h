#pragma once

#include "image/mapped_file.h"
#include "support/error.h"

#include <fmt/core.h>

namespace stuntgpu::cli {

// A file that the user has named. Throws Error if it cannot be read.
class InputFile : public image::MappedFile {
public:
  explicit InputFile(const std::string& path) : MappedFile(path.c_str()) {
    if (error()) throw bad_input(fmt::format("cannot read {}: {}", path, std::strerror(error())));
  }
};

} // namespace stuntgpu::cli
