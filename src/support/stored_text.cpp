#include "support/stored_text.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/mman.h>
#include <unistd.h>

namespace stuntgpu {
namespace {

constexpr size_t least_bytes_for_file = 1 << 20;

std::string_view map_copy(std::string_view text) {
  std::error_code no_folder;
  const int file =
      open(std::filesystem::temp_directory_path(no_folder).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRWXU);
  if (file < 0) return {};
  const bool is_written = write(file, text.data(), text.size()) == ssize_t(text.size());
  const void* const start = is_written ? mmap(nullptr, text.size(), PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  return start == MAP_FAILED ? std::string_view() : std::string_view(static_cast<const char*>(start), text.size());
}

} // namespace

StoredText::StoredText(std::string text) {
  if (text.size() >= least_bytes_for_file) mapped_ = map_copy(text);
  if (mapped_.empty()) in_memory_ = std::move(text);
}

StoredText::~StoredText() {
  if (!mapped_.empty()) munmap(const_cast<char*>(mapped_.data()), mapped_.size());
}

void StoredText::rest() const {
  if (!mapped_.empty()) madvise(const_cast<char*>(mapped_.data()), mapped_.size(), MADV_DONTNEED);
}

} // namespace stuntgpu
