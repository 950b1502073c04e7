// Kernels that compute much and touch little memory.
#include "elementwise.h"

#include <cuda_fp16.h>

// The binary GCD algorithm: each lane takes its own branches, for its own number of rounds.
struct CommonDivisor {
  __host__ __device__ unsigned operator()(unsigned i) const {
    unsigned a = (i * 2654435761u) >> i % 24 | 1, b = i + 1;
    while (b != 0) {
      if (b % 2 == 0) {
        b /= 2;
      } else if (b >= a) {
        b -= a;
      } else {
        unsigned difference = a - b;
        a = b;
        b = difference;
      }
    }
    return a;
  }
};

void divergence(benchmark::State& state) { race_elementwise(state, 1 << 17, CommonDivisor{}, CommonDivisor{}); }
BENCHMARK_AGAINST_HOST(divergence);

// The height of a damped spring after 200 steps.
struct Spring {
  __host__ __device__ double operator()(unsigned i) const {
    double height = 1 + i * 1e-5, speed = 0;
    for (int step = 0; step < 200; ++step) {
      speed = 0.999 * speed - 0.01 * height;
      height += 0.01 * speed;
    }
    return height;
  }
};

void doubles(benchmark::State& state) { race_elementwise(state, 1 << 16, Spring{}, Spring{}); }
BENCHMARK_AGAINST_HOST(doubles);

// Rounds of a hash, each reduced by a modulus that is known only at run time.
struct WideHash {
  unsigned long long modulus;
  __host__ __device__ unsigned long long operator()(unsigned i) const {
    unsigned long long state = i, total = 0;
    for (int round = 0; round < 16; ++round) {
      state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9ull + round;
      total += state % modulus + state / 1000003;
    }
    return total;
  }
};

void wide_integers(benchmark::State& state) {
  WideHash hash{noise(unsigned(state.max_iterations)) | 1ull << 20};
  race_elementwise(state, 1 << 16, hash, hash);
}
BENCHMARK_AGAINST_HOST(wide_integers);

struct Wave {
  __host__ __device__ float operator()(unsigned i) const {
    float x = i * 1e-5f;
    return 4 + sinf(x) * expf(-x) + logf(1 + x) + powf(1 + x, 0.3f) + tanhf(x);
  }
};

void math_library(benchmark::State& state) { race_elementwise(state, 1 << 18, Wave{}, Wave{}); }
BENCHMARK_AGAINST_HOST(math_library);

// Small whole numbers, which halves hold exactly.
struct HalfSums {
  __host__ __device__ float operator()(unsigned i) const {
#ifdef __CUDA_ARCH__
    __half2 sum = __floats2half2_rn(i % 7, i % 5), step = __floats2half2_rn(i % 3, 1);
    for (int round = 0; round < 64; ++round) sum = __hfma2(step, __floats2half2_rn(2, 3), sum);
    return __low2float(sum) + __high2float(sum);
#else
    float low = i % 7, high = i % 5;
    for (int round = 0; round < 64; ++round) {
      low += 2.0f * (i % 3);
      high += 3;
    }
    return low + high;
#endif
  }
};

void half_precision(benchmark::State& state) { race_elementwise(state, 1 << 17, HalfSums{}, HalfSums{}); }
BENCHMARK_AGAINST_HOST(half_precision);

__host__ __device__ __noinline__ unsigned paths(unsigned steps) {
  return steps < 2 ? 1 : paths(steps - 1) + paths(steps - 2);
}

struct Recursion {
  __host__ __device__ unsigned operator()(unsigned i) const { return paths(8 + i % 3); }
};

void recursive_calls(benchmark::State& state) { race_elementwise(state, 1 << 14, Recursion{}, Recursion{}); }
BENCHMARK_AGAINST_HOST(recursive_calls);

__host__ __device__ __noinline__ void scramble(unsigned* pair) {
  pair[0] = pair[0] * 2654435761u + pair[1];
  pair[1] ^= pair[0] >> 7;
}

// A call that is passed the address of a local variable.
struct Calls {
  __host__ __device__ unsigned operator()(unsigned i) const {
    unsigned pair[2] = {i, 1};
    for (int round = 0; round < 32; ++round) scramble(pair);
    return pair[0] ^ pair[1];
  }
};

void device_calls(benchmark::State& state) { race_elementwise(state, 1 << 16, Calls{}, Calls{}); }
BENCHMARK_AGAINST_HOST(device_calls);

int main(int argc, char** argv) { return run_benchmarks(argc, argv); }
