// Kernels of thousands of instructions, with branches, loops and barriers across their whole length.
#include "harness.h"

constexpr unsigned block_size = 96;

struct State {
  uint32_t narrow;
  uint64_t wide;
};

template <unsigned Steps>
__host__ __device__ __forceinline__ void stir(State& state, uint32_t salt) {
#pragma unroll
  for (unsigned n = 0; n < Steps; ++n) {
    state.narrow = (state.narrow ^ state.narrow >> (n % 13 + 3)) * (2 * n + 1) + salt;
    if (n % 4 == 0) state.wide = state.wide * 3 + state.narrow;
  }
}

void check_divergence(Shape shape) {
  check_against_host("long branches in an uneven loop", shape, [] __host__ __device__(unsigned thread) {
    State state{thread, thread};
    for (unsigned round = 0; round < thread % 5; ++round) {
      if (state.narrow % 3 == 0) {
        stir<200>(state, round);
        if (state.narrow % 7 == 0) return state.wide;
      } else {
        stir<201>(state, thread);
      }
    }
    stir<100>(state, 1);
    return state.wide + state.narrow;
  });
}

void check_barriers() {
  constexpr unsigned rounds = 3;
  std::vector<State> states(block_size);
  for (unsigned thread = 0; thread < block_size; ++thread) states[thread] = {thread, 0};
  for (unsigned pass = 0; pass < 2 * rounds; ++pass) {
    const std::vector<State> before = states;
    for (unsigned thread = 0; thread < block_size; ++thread)
      stir<220>(states[thread], before[block_size - 1 - thread].narrow);
  }

  const auto body = [] __device__(unsigned) {
    __shared__ uint32_t passed[2][block_size];
    State state{threadIdx.x, 0};
#pragma unroll 2
    for (unsigned pass = 0; pass < 2 * rounds; ++pass) {
      passed[pass % 2][threadIdx.x] = state.narrow;
      __syncthreads();
      stir<220>(state, passed[pass % 2][block_size - 1 - threadIdx.x]);
    }
    return state.wide;
  };
  check_threads("barriers far apart", {2, block_size}, body,
                [&](unsigned thread) { return states[thread % block_size].wide; });
}

int main() {
  check_divergence({2, block_size});
  check_barriers();
  return exit_status();
}
