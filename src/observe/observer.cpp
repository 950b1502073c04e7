#include "observe/observer.h"

#include <fmt/core.h>

namespace stuntgpu::observe {

std::string to_string(StreamName stream) {
  return stream.handle ? fmt::format("stream {:#x}", stream.handle) : "the default stream";
}

uint64_t Operand::reach() const {
  if (row_bytes == 0 || rows == 0) return 0;
  uint64_t bytes = 0;
  const bool overflows =
      __builtin_mul_overflow(rows - 1, pitch, &bytes) || __builtin_add_overflow(bytes, row_bytes, &bytes);
  return overflows ? UINT64_MAX : bytes;
}

} // namespace stuntgpu::observe
