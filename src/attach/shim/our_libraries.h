// Has stuntgpu's libraries win over NVIDIA's where the search path does not decide: against a full path or an RPATH.
#pragma once

#include <string_view>

namespace stuntgpu::attach {

// Loads the library of this name from the shim's folder, for good. Null, with the cause in dlerror, if that fails.
void* open_ours(std::string_view soname);

// What to hand to dlopen in place of `file`. If that file, or one that it needs, needs one of ours, it is loaded now.
const char* prefer_ours(const char* file);

} // namespace stuntgpu::attach
