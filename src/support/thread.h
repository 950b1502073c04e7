#pragma once

#include <functional>
#include <future>
#include <thread>

namespace stuntgpu {

// Starts a thread on which none of the program's signal handlers can run. Throws Error if the host has no room.
std::thread start_thread(std::function<void()> body);
// The same for one that nobody joins. The future gives what `body` throws.
std::future<void> start_task(std::function<void()> body);

// The cores that this process may run on.
unsigned usable_cores();

} // namespace stuntgpu
