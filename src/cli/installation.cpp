#include "cli/installation.h"

#include "cli/commands.h"
#include "support/error.h"

#include <fmt/core.h>

namespace stuntgpu::cli {

namespace fs = std::filesystem;

namespace {

fs::path prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

} // namespace

int print_prefix() {
  fmt::print("{}\n", prefix().string());
  return 0;
}

fs::path library_folder() {
  fs::path folder = prefix() / "lib/stuntgpu";
  if (!fs::exists(folder / shim_name)) {
    throw Error(Status::not_found,
                fmt::format("{} is missing; build or install stuntgpu again", (folder / shim_name).string()));
  }
  if (folder.string().find_first_of(":;") != std::string::npos) {
    throw bad_input(
        fmt::format("the loader cannot search {}; move stuntgpu to a path without ':' or ';'", folder.string()));
  }
  return folder;
}

} // namespace stuntgpu::cli
