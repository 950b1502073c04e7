#pragma once

#include <cstdint>

namespace stuntgpu {

// The extent of a grid or block, or an index into one.
struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;

  uint64_t count() const { return uint64_t{x} * y * z; }

  // The index of the nth element, x varying fastest.
  Dim3 index_of(uint64_t n) const { return {uint32_t(n % x), uint32_t(n / x % y), uint32_t(n / x / y)}; }

  uint64_t number_of(Dim3 index) const { return (uint64_t{index.z} * y + index.y) * x + index.x; }

  // Moves an index on to the next element.
  void advance(Dim3& index) const {
    if (++index.x < x) return;
    index.x = 0;
    if (++index.y < y) return;
    index.y = 0;
    ++index.z;
  }

  bool operator==(const Dim3&) const = default;
};

} // namespace stuntgpu
