// An array whose address is the same throughout a launch is checked by its indices.
#include "harness.h"

constexpr int count = 4096;

__global__ void read_around(const int* middle, int shift, int* out) {
  const int i = int(thread_in_grid()) + shift;
  out[thread_in_grid()] = middle[i - 1] + middle[i + 1];
}

__global__ void read_unsigned(const char* bytes, unsigned first, int* out) {
  out[thread_in_grid()] = bytes[first + thread_in_grid()];
}

// The same kernel meets another array in each launch, and indices below zero.
void check_launches_in_turn() {
  DeviceArray<int> out(count - 64);
  for (int round = 1; round <= 3; ++round) {
    DeviceArray<int> values(tabulate<int>(count, [&](int i) { return i * round; }));
    const int middle = count / 4 * round;
    read_around<<<(count - 64) / 64, 64>>>(values.data() + middle, 1 - middle, out.data());
    wait_for_kernel("around");
    expect_each("around", out.to_host(), [&](int i) { return (2 * i + 2) * round; });
  }
}

// An index that wraps in the middle of a warp goes back to the start.
void check_wrapping_index() {
  constexpr size_t size = size_t{1} << 32;
  char* bytes;
  REQUIRE_SUCCESS(cudaMalloc(&bytes, size + 64));
  REQUIRE_SUCCESS(cudaMemset(bytes, 1, 64));
  REQUIRE_SUCCESS(cudaMemset(bytes + size - 128, 2, 128));
  REQUIRE_SUCCESS(cudaMemset(bytes + size, 3, 64));
  DeviceArray<int> out(128);
  read_unsigned<<<1, 128>>>(bytes, -80u, out.data());
  wait_for_kernel("wrapping");
  expect_each("wrapping", out.to_host(), [](int i) { return i < 80 ? 2 : 1; });
  REQUIRE_SUCCESS(cudaFree(bytes));
}

int main() {
  check_launches_in_turn();
  check_wrapping_index();
  return exit_status();
}
