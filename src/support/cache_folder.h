#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

// The folder of compiled kernels, which many processes use at once with no lock.
namespace stuntgpu {

constexpr const char* cache_entry_suffix = ".code";

struct CacheFile {
  std::filesystem::path path;
  uintmax_t size = 0;
  std::filesystem::file_time_type last_use;
  bool is_entry = false; // otherwise a draft: still being written, or left by a compiler that was killed
};

// The user may point the cache at any folder, so only what the JIT writes there counts.
std::vector<CacheFile> list_cache(const std::filesystem::path& folder);

// Readers see a whole entry or none. Removes the files used longest ago to keep the folder within `most_bytes`. A cache
// that cannot be written only costs time, so that is no error.
void add_to_cache(const std::filesystem::path& entry, std::string_view contents, uint64_t most_bytes);
void note_cache_use(const std::filesystem::path& entry);

} // namespace stuntgpu
