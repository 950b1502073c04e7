// also-threads: 1
#include "harness.h"

struct Position {
  uint3 thread, block;
  unsigned lane, lower_lanes, mirrored, population;
};

__global__ void record_positions(Position* positions) {
  __shared__ unsigned indices[1024];
  unsigned lane, lower_lanes;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower_lanes));
  indices[thread_in_block()] = thread_in_grid();
  unsigned population = __syncthreads_count(true);
  unsigned mirrored = indices[blockDim.x * blockDim.y * blockDim.z - 1 - thread_in_block()];
  positions[thread_in_grid()] = {threadIdx, blockIdx, lane, lower_lanes, mirrored, population};
}

bool expect_coordinates(const char* name, uint3 actual, unsigned index, dim3 size) {
  return expect_equal(name, actual.x, index % size.x) && expect_equal(name, actual.y, index / size.x % size.y) &&
         expect_equal(name, actual.z, index / size.x / size.y);
}

void check_shape(Shape shape) {
  DeviceArray<Position> array(shape.threads());
  record_positions<<<shape.grid, shape.block>>>(array.data());
  wait_for_kernel("positions");

  std::vector<Position> positions = array.to_host();
  unsigned size = shape.block.x * shape.block.y * shape.block.z;
  for (unsigned i = 0; i < positions.size(); ++i) {
    const Position& position = positions[i];
    unsigned block = i / size, thread = i % size;
    bool right = expect_coordinates("threadIdx", position.thread, thread, shape.block) &&
                 expect_coordinates("blockIdx", position.block, block, shape.grid) &&
                 expect_equal("lane", position.lane, thread % 32) &&
                 expect_equal("lower lanes", position.lower_lanes, (1u << thread % 32) - 1) &&
                 expect_equal("mirrored", position.mirrored, block * size + size - 1 - thread) &&
                 expect_equal("threads at the barrier", position.population, size);
    if (right) continue;
    fprintf(stderr, "  thread %u of a %ux%ux%u block\n", i, shape.block.x, shape.block.y, shape.block.z);
    return;
  }
}

void check_refused(dim3 grid, dim3 block) {
  record_positions<<<grid, block>>>(nullptr);
  expect_equal("an impossible shape is refused", cudaGetLastError() != cudaSuccess, true);
  expect_equal("the refusal is not sticky", cudaDeviceSynchronize(), cudaSuccess);
}

// The low bits of a thread's number are the same in each row of such a block.
__global__ void halve_low_bits(unsigned* results) {
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x, low = thread & 3;
  results[thread] = low;
  results[blockDim.x * blockDim.y + thread] = low / 2;
}

void check_low_bits(dim3 block) {
  const unsigned threads = block.x * block.y;
  DeviceArray<unsigned> results(2 * threads);
  halve_low_bits<<<1, block>>>(results.data());
  wait_for_kernel("low bits");
  expect_each("low bits", results.to_host(), [&](unsigned i) { return i < threads ? i % 4 : i % 4 / 2; });
}

int main() {
  check_low_bits({8, 5});
  check_low_bits({16, 3});
  for (dim3 block : {dim3(1), dim3(31), dim3(32), dim3(33), dim3(7, 3, 5), dim3(16, 16), dim3(8, 8, 4), dim3(1024),
                     dim3(1, 70), dim3(1, 1, 64), dim3(48, 3), dim3(64, 2, 2)}) {
    check_shape({{3, 2, 2}, block});
  }
  check_shape({70000, 1});
  check_shape({{1, 300, 7}, 33});

  check_refused(1, 1025);
  check_refused(1, {1, 1, 65});
  check_refused(0, 32);
  check_refused({1, 65536}, 32);
  return exit_status();
}
