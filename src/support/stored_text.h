#pragma once

#include <string>

namespace stuntgpu {

// Text that is kept for long and read seldom. If it is large and the temporary folder has room, it lies in a file there
// that has no name, and takes memory only while it is read.
class StoredText {
public:
  explicit StoredText(std::string text);
  StoredText(const StoredText&) = delete;
  StoredText& operator=(const StoredText&) = delete;
  ~StoredText();

  std::string_view view() const { return mapped_.empty() ? in_memory_ : mapped_; }
  // Gives back the memory that reading has taken. Views stay valid, and other threads may go on reading.
  void rest() const;

private:
  std::string in_memory_;
  std::string_view mapped_;
};

} // namespace stuntgpu
