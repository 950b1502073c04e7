// Races a function of an index: one thread for each element against a loop.
#pragma once

#include "against_host.h"

constexpr unsigned block_size = 256;

inline std::vector<float> fractions(unsigned count, unsigned seed = 0) {
  return tabulate<float>(count, [=](unsigned i) { return noise(i + seed) % 1024 / 1024.0f; });
}

template <class Function, class T>
__global__ void fill_with(Function function, T* results, unsigned count) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) results[i] = function(i);
}

// Computes `count` independent elements. Both functions are the same code, over device and host pointers.
template <class Function>
void race_elementwise(benchmark::State& state, unsigned count, Function on_device, Function on_host) {
  using T = decltype(on_host(0));
  DeviceArray<T> results(count);
  std::vector<T> expected(count);
  race(
      state,
      [&] { fill_with<<<(count + block_size - 1) / block_size, block_size>>>(on_device, results.data(), count); },
      [&] {
        for (unsigned i = 0; i < count; ++i) expected[i] = on_host(i);
      });
  expect_close(state, results.to_host(), expected);
}
