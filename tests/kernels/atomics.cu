#include "harness.h"

#include <algorithm>

using Uint64 = unsigned long long;

constexpr unsigned cells = 5;
constexpr unsigned block_size = 150;

// Thread `i` updates cell `i % cells`; an update is `apply(cell, noise(i))`.
template <class T, class Apply>
__global__ void update_global(Apply apply, T* memory) {
  apply(memory + thread_in_grid() % cells, noise(thread_in_grid()));
}

template <class T, class Apply>
__global__ void update_shared(Apply apply, T* memory) {
  __shared__ T shared[cells];
  if (threadIdx.x < cells) shared[threadIdx.x] = memory[threadIdx.x];
  __syncthreads();
  apply(shared + threadIdx.x % cells, noise(threadIdx.x));
  __syncthreads();
  if (threadIdx.x < cells) memory[threadIdx.x] = shared[threadIdx.x];
}

// `combine` must give the same end result in any order.
template <class T, class Apply, class Combine>
void check_update(const char* name, T initial, Apply apply, Combine combine) {
  auto run = [&](auto kernel, unsigned blocks) {
    std::vector<T> expected(cells, initial);
    DeviceArray<T> memory(expected);
    for (unsigned i = 0; i < blocks * block_size; ++i) expected[i % cells] = combine(expected[i % cells], noise(i));
    kernel<<<blocks, block_size>>>(apply, memory.data());
    wait_for_kernel(name);
    expect_each(name, memory.to_host(), [&](unsigned i) { return expected[i]; });
  };
  run(update_global<T, Apply>, 200);
  run(update_shared<T, Apply>, 1);
}

#define CHECK_UPDATE(T, initial, on_device, on_host)                                                                   \
  check_update<T>(                                                                                                     \
      #T " " #on_device, initial, [] __device__(T * cell, uint64_t x) { on_device; },                                  \
      [](T old, uint64_t x) { return on_host; })

template <class T>
__device__ void multiply_by_cas(T* cell, T factor) {
  T seen = 0;
  for (T old; (old = atomicCAS(cell, seen, T(seen * factor))) != seen;) seen = old;
}

void check_operations() {
  CHECK_UPDATE(unsigned, 7, atomicAdd(cell, unsigned(x)), old + x);
  CHECK_UPDATE(Uint64, 7, atomicAdd(cell, Uint64{x}), old + x);
  CHECK_UPDATE(int, 0, atomicMin(cell, int(x)), std::min(old, int(x)));
  CHECK_UPDATE(unsigned, 0, atomicMax(cell, unsigned(x)), std::max(old, unsigned(x)));
  CHECK_UPDATE(long long, 0, atomicMax(cell, static_cast<long long>(x)), std::max<long long>(old, x));
  CHECK_UPDATE(unsigned, ~0u, atomicAnd(cell, ~(1u << x % 29)), old & ~(1u << x % 29));
  CHECK_UPDATE(Uint64, 0, atomicOr(cell, 1ull << x % 59), old | 1ull << x % 59);
  CHECK_UPDATE(Uint64, 0, atomicXor(cell, Uint64{x}), old ^ x);
  CHECK_UPDATE(unsigned, 99, atomicInc(cell, 16), old >= 16 ? 0 : old + 1);
  CHECK_UPDATE(unsigned, 99, atomicDec(cell, 16), old == 0 || old > 16 ? 16 : old - 1);
  CHECK_UPDATE(float, 0.5f, atomicAdd(cell, float(x % 64)), old + x % 64);
  CHECK_UPDATE(double, 0.5, atomicAdd(cell, double(x >> 32)), old + (x >> 32));
  CHECK_UPDATE(Uint64, 1, multiply_by_cas<Uint64>(cell, x | 1), old * (x | 1));
  CHECK_UPDATE(unsigned short, 1, multiply_by_cas<unsigned short>(cell, x | 1), old*(x | 1));
}

void expect_permutation(const char* name, std::vector<uint64_t> values) {
  std::sort(values.begin(), values.end());
  expect_each(name, values, [](unsigned i) { return i; });
}

void check_old_values() {
  Shape shape{100, block_size};
  DeviceArray<unsigned> counter(1);
  expect_permutation("tickets", run_threads("tickets", shape, [next = counter.data()] __device__(unsigned) {
                       return atomicAdd(next, 1);
                     }));

  DeviceArray<unsigned> slot(1);
  std::vector<uint64_t> displaced =
      run_threads("exchange", shape, [cell = slot.data()] __device__(unsigned i) { return atomicExch(cell, i + 1); });
  displaced.push_back(slot.to_host()[0]);
  expect_permutation("exchange", displaced);

  expect_permutation("shared tickets", run_threads("shared tickets", {1, block_size}, [] __device__(unsigned i) {
                       __shared__ unsigned next[2];
                       if (i < 2) next[i] = i * 50;
                       __syncthreads();
                       return i % 3 == 0 ? atomicAdd(&next[0], 1) : atomicAdd_block(&next[1], 1);
                     }));
}

// The manual: atom.add.f32 flushes subnormals in global memory.
void check_subnormal_sum() {
  DeviceArray<float> sum(1);
  run_threads("subnormals", {1, 32}, [cell = sum.data()] __device__(unsigned) { return atomicAdd(cell, 1e-42f); });
  expect_equal("subnormals", to_bits(sum.to_host()[0]), 0);
}

// Each warp adds to 32 neighbouring words, from an aligned start and from one that is not.
template <class T>
void check_neighbours(unsigned start) {
  constexpr unsigned blocks = 50, words = 64;
  DeviceArray<T> sums(words + start);
  const std::vector<uint64_t> olds =
      run_threads("neighbours", {blocks, words}, [cells = sums.data() + start] __device__(unsigned) {
        return atomicAdd(cells + threadIdx.x, T(threadIdx.x + 1)) / (threadIdx.x + 1);
      });
  expect_each("neighbours' sums", sums.to_host(), [&](unsigned i) { return i < start ? 0 : blocks * (i - start + 1); });
  for (unsigned word = 0; word < words; ++word)
    expect_permutation("neighbours' old values",
                       tabulate<uint64_t>(blocks, [&](unsigned block) { return olds[block * words + word]; }));
}

void check_packed_halves() {
  DeviceArray<unsigned> sums(1);
  run_threads("f16x2", {2, 32}, [cell = sums.data()] __device__(unsigned) {
    constexpr unsigned two_and_one = 0x4000'3c00;
    asm volatile("red.add.noftz.f16x2 [%0], %1;" ::"l"(cell), "r"(two_and_one) : "memory");
    return 0;
  });
  expect_equal("f16x2 sums of 128 and 64", sums.to_host()[0], 0x5800'5400);
}

// libcu++ does this for an atomic that is a local variable. The empty asm hides where the pointer leads.
void check_own_variables() {
  const auto update = [] __device__(unsigned thread) {
    unsigned long long wide[2] = {thread, 1ull << 32};
    unsigned long long* pointer = wide + thread % 2;
    asm volatile("" : "+l"(pointer));
    unsigned long long old = 0;
    asm volatile("atom.add.u64 %0, [%1], 0xffffffff;" : "=l"(old) : "l"(pointer) : "memory");
    return old + wide[0] + wide[1];
  };
  check_threads("local variables", {1, 40}, update, [](uint64_t thread) {
    return (thread % 2 ? 1ull << 32 : thread) + thread + (1ull << 32) + 0xffffffff;
  });
}

int main() {
  check_own_variables();
  check_operations();
  check_old_values();
  for (const unsigned start : {0, 1}) {
    check_neighbours<unsigned>(start);
    check_neighbours<Uint64>(start);
    check_neighbours<float>(start);
  }
  check_subnormal_sum();
  check_packed_halves();
  return exit_status();
}
