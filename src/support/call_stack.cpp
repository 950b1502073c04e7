#include "support/call_stack.h"

#include <execinfo.h>

namespace stuntgpu {

std::vector<uintptr_t> call_stack(int frames) {
  std::vector<void*> addresses(frames + 1);
  const int depth = backtrace(addresses.data(), frames + 1);
  std::vector<uintptr_t> stack;
  stack.reserve(depth);
  // The first frame is ours, or a sanitizer's if the program has one.
  for (int n = 1; n < depth; ++n) stack.push_back(reinterpret_cast<uintptr_t>(addresses[n]));
  return stack;
}

} // namespace stuntgpu
