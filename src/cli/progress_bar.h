#pragma once

#include <algorithm>
#include <fmt/core.h>
#include <unistd.h>

namespace stuntgpu::cli {

// A line on stderr that is drawn over itself, if that is a terminal.
class ProgressBar {
public:
  void show(double fraction) const {
    constexpr size_t width = 40;
    const auto filled = size_t(std::clamp(fraction, 0.0, 1.0) * width);
    if (is_seen_) fmt::print(stderr, "\r[{:{}}] {:.0f}%", std::string(filled, '='), width, fraction * 100);
  }

  // To be called before anything else is printed.
  void erase() const {
    if (is_seen_) fmt::print(stderr, "\r\x1b[K");
  }

private:
  const bool is_seen_ = isatty(STDERR_FILENO);
};

} // namespace stuntgpu::cli
