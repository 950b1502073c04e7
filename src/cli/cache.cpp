// `stuntgpu cache`: the compiled kernels on disk.

#include "cli/commands.h"
#include "support/cache_folder.h"
#include "support/error.h"
#include "support/quantity.h"

#include <fmt/core.h>
#include <vector>

namespace stuntgpu::cli {
namespace {

namespace fs = std::filesystem;

std::vector<CacheFile> files_of(const Options& options) {
  if (options.cache_dir.empty())
    throw Error(Status::not_found, "no cache folder is known; set HOME or give --cache-dir");
  return list_cache(options.cache_dir);
}

void print_summary(const fs::path& folder, const std::vector<CacheFile>& files, std::string_view count_label) {
  uintmax_t entries = 0, bytes = 0;
  for (const CacheFile& file : files) {
    entries += file.is_entry;
    bytes += file.size;
  }
  fmt::print("folder:  {}\n{}: {}\nsize:    {}\n", folder.string(), count_label, entries, readable_size(bytes));
}

} // namespace

int show_cache(const Options& options) {
  print_summary(options.cache_dir, files_of(options), "entries");
  return 0;
}

int clear_cache(const Options& options) {
  const std::vector<CacheFile> files = files_of(options);
  for (const CacheFile& file : files) fs::remove(file.path);
  print_summary(options.cache_dir, files, "removed");
  return 0;
}

} // namespace stuntgpu::cli
