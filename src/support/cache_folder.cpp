#include "support/cache_folder.h"

#include <algorithm>
#include <fstream>
#include <unistd.h>

namespace stuntgpu {
namespace {

namespace fs = std::filesystem;

constexpr const char* draft_mark = ".code.tmp";
constexpr size_t key_digits = 32;

void trim_cache(const fs::path& folder, uint64_t most_bytes) {
  std::vector<CacheFile> files = list_cache(folder);
  std::ranges::sort(files, std::greater(), &CacheFile::last_use);
  uint64_t bytes = 0;
  for (const CacheFile& file : files) {
    bytes += file.size;
    if (bytes > most_bytes) fs::remove(file.path);
  }
}

} // namespace

std::vector<CacheFile> list_cache(const fs::path& folder) {
  std::vector<CacheFile> files;
  if (!fs::exists(folder)) return files;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const std::string name = file.path().filename();
    if (file.is_symlink() || name.find_first_not_of("0123456789abcdef") != key_digits) continue;
    const std::string_view suffix = std::string_view(name).substr(key_digits);
    const bool is_entry = suffix == cache_entry_suffix;
    if (!is_entry && !suffix.starts_with(draft_mark)) continue;
    // These fail for a folder, and for a file that another process has just renamed or removed.
    std::error_code no_size, no_time;
    const CacheFile found{file.path(), file.file_size(no_size), file.last_write_time(no_time), is_entry};
    if (!no_size && !no_time) files.push_back(found);
  }
  return files;
}

void add_to_cache(const fs::path& entry, std::string_view contents, uint64_t most_bytes) {
  if (contents.size() > most_bytes) return;
  const fs::path draft = fs::path(entry).replace_extension(draft_mark + std::to_string(getpid()));
  try {
    fs::create_directories(entry.parent_path());
    trim_cache(entry.parent_path(), most_bytes - contents.size());
    if (std::ofstream(draft, std::ios::binary) << contents << std::flush) fs::rename(draft, entry);
  } catch (const fs::filesystem_error&) { // NOLINT(bugprone-empty-catch)
  }
  std::error_code ignored;
  fs::remove(draft, ignored);
}

void note_cache_use(const fs::path& entry) {
  std::error_code read_only;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), read_only);
}

} // namespace stuntgpu
