#pragma once

#include <cstddef>
#include <functional>

namespace stuntgpu {

// Threads that share a loop.
class Workers {
public:
  virtual unsigned worker_count() const = 0;
  // Calls `step` with each number below `count`, on the calling thread and on any others that are free. Returns when
  // all are over, and then throws the first exception that one has thrown.
  virtual void for_each(size_t count, const std::function<void(size_t)>& step) = 0;

protected:
  ~Workers() = default;
};

} // namespace stuntgpu
