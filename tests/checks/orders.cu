// Bugs that give the right answer in one order, and that seeds expose.
#include "pairs.h"

PAIR(first_block_prepares, "order") {
  int *base = zeros(1), *total = zeros(1);
  const auto body = [=] __device__(int) {
    if (blockIdx.x == 0)
      *base = 5;
    else
      atomicAdd(total, *base);
  };
  if (mended) launch({1, 1}, [=] __device__(int) { *base = 5; });
  if (mended) launch({7, 1}, [=] __device__(int) { atomicAdd(total, *base); });
  if (!mended) launch({8, 1}, body);
  expect_equal("the total", fetch(total), 35);
}

PAIR(blocks_lose_updates, "order") {
  int* total = zeros(1);
  launch({16, 1}, [=] __device__(int) { mended ? atomicAdd(total, 1) : * total += 1; });
  expect_equal("the total", fetch(total), 16);
}

PAIR(first_warp_prepares, "order") {
  int* total = zeros(1);
  launch({1, 128}, [=] __device__(int t) {
    __shared__ volatile int base;
    if (t == 0) base = 5;
    mended ? __syncthreads() : __syncwarp();
    atomicAdd(total, base);
  });
  expect_equal("the total", fetch(total), 640);
}

PAIR(lanes_come_together_again, "order") {
  int* total = zeros(1);
  launch({1, 32}, [=] __device__(int t) {
    __shared__ volatile int base;
    if (t == 0) base = 5;
    if (mended) __syncwarp();
    atomicAdd(total, base);
  });
  expect_equal("the total", fetch(total), 160);
}

PAIR(streams_run_in_turn, "order") {
  int* value = zeros(2);
  const Stream first, second;
  launch({1, 1}, first, [=] __device__(int) { value[0] = 5; });
  if (mended) second.wait_for(first);
  const timespec pause{0, 20'000'000};
  if (!mended) nanosleep(&pause, nullptr);
  launch({1, 1}, second, [=] __device__(int) { value[1] = value[0]; });
  cudaDeviceSynchronize();
  expect_equal("the value", fetch(value + 1), 5);
}

PAIR(host_reads_too_early, "order") {
  int *value = zeros(1), *result;
  cudaMallocHost(&result, sizeof(int));
  *result = 5;
  cudaMemcpyAsync(result, value, sizeof(int), cudaMemcpyDeviceToHost);
  if (mended) cudaStreamSynchronize(nullptr);
  expect_equal("the result", *result, 0);
  cudaFreeHost(result);
}

PAIR(fresh_memory_is_zero, "order") {
  int* total;
  cudaMalloc(&total, sizeof(int));
  if (mended) cudaMemset(total, 0, sizeof(int));
  launch({1, 32}, [=] __device__(int) { atomicAdd(total, 1); });
  expect_equal("the total", fetch(total), 32);
  cudaFree(total);
}

PAIR(shared_memory_is_zero, "order") {
  int* total = zeros(1);
  launch({1, 32}, [=] __device__(int t) {
    __shared__ int count;
    if (mended && t == 0) count = 0;
    __syncthreads();
    atomicAdd(&count, 1);
    __syncthreads();
    if (t == 0) *total = count;
  });
  expect_equal("the total", fetch(total), 32);
}
