#include "observe/observer.h"

#include <fmt/core.h>

namespace stuntgpu::observe {

std::string to_string(StreamName stream) {
  return stream.handle ? fmt::format("stream {:#x}", stream.handle) : "the default stream";
}

} // namespace stuntgpu::observe
