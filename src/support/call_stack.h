#pragma once

#include <cstdint>
#include <vector>

namespace stuntgpu {

// The innermost return addresses of this thread: the caller's frame, and those around it.
std::vector<uintptr_t> call_stack(int frames);

} // namespace stuntgpu
