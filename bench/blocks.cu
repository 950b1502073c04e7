// Kernels that depend on the shape of their blocks, or whose threads work together.
#include "elementwise.h"

#include <mma.h>

__host__ __device__ float diffused(const float* heat, int side, int x, int y) {
  const float* centre = heat + y * side + x;
  if (x == 0 || y == 0 || x == side - 1 || y == side - 1) return *centre;
  return 0.6f * *centre + 0.1f * (centre[-1] + centre[1] + centre[-side] + centre[side]);
}

__global__ void diffuse(const float* heat, float* next, int side) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  next[y * side + x] = diffused(heat, side, x, y);
}

void stencil(benchmark::State& state) {
  constexpr int side = 1536;
  std::vector<float> heat = fractions(side * side), expected(heat.size());
  DeviceArray<float> device_heat(heat), next(heat.size());
  race(
      state, [&] { diffuse<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(device_heat.data(), next.data(), side); },
      [&] {
        for (int y = 0; y < side; ++y) {
          for (int x = 0; x < side; ++x) expected[y * side + x] = diffused(heat.data(), side, x, y);
        }
      });
  expect_close(state, next.to_host(), expected);
}
BENCHMARK_AGAINST_HOST(stencil);

__host__ __device__ float smoothed(const float* volume, int side, int x, int y, int z) {
  const float* centre = volume + (z * side + y) * side + x;
  if (min(x, min(y, z)) == 0 || max(x, max(y, z)) == side - 1) return *centre;
  return centre[-1] + centre[1] + centre[-side] + centre[side] + centre[-side * side] + centre[side * side];
}

__global__ void smooth(const float* volume, float* next, int side) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x < side && y < side && z < side) next[(z * side + y) * side + x] = smoothed(volume, side, x, y, z);
}

// The arguments are the block's shape.
void volume(benchmark::State& state) {
  constexpr int side = 100;
  std::vector<float> values = fractions(side * side * side), expected(values.size());
  DeviceArray<float> device_values(values), next(values.size());
  dim3 block(state.range(0), state.range(1), state.range(2));
  dim3 grid((side + block.x - 1) / block.x, (side + block.y - 1) / block.y, (side + block.z - 1) / block.z);
  race(
      state, [&] { smooth<<<grid, block>>>(device_values.data(), next.data(), side); },
      [&] {
        for (int row = 0; row < side * side; ++row) {
          for (int x = 0; x < side; ++x) {
            expected[row * side + x] = smoothed(values.data(), side, x, row % side, row / side);
          }
        }
      });
  expect_close(state, next.to_host(), expected);
}
BENCHMARK_AGAINST_HOST(volume)->Args({32, 4, 2})->Args({8, 8, 8})->Args({4, 4, 4})->Args({10, 10, 2})->Args({25, 5, 1});

constexpr int tile = 16;

__global__ void multiply_tiles(const float* left, const float* right, float* product, int side) {
  __shared__ float left_tile[tile][tile], right_tile[tile][tile];
  int column = blockIdx.x * tile + threadIdx.x, row = blockIdx.y * tile + threadIdx.y;
  float sum = 0;
  for (int start = 0; start < side; start += tile) {
    left_tile[threadIdx.y][threadIdx.x] = left[row * side + start + threadIdx.x];
    right_tile[threadIdx.y][threadIdx.x] = right[(start + threadIdx.y) * side + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += left_tile[threadIdx.y][k] * right_tile[k][threadIdx.x];
    __syncthreads();
  }
  product[row * side + column] = sum;
}

void multiply_on_host(const std::vector<float>& left, const std::vector<float>& right, std::vector<float>& product,
                      int side) {
  std::fill(product.begin(), product.end(), 0);
  for (int row = 0; row < side; ++row) {
    for (int k = 0; k < side; ++k) {
      float factor = left[row * side + k];
      for (int column = 0; column < side; ++column) product[row * side + column] += factor * right[k * side + column];
    }
  }
}

void tiled_matmul(benchmark::State& state) {
  constexpr int side = 384;
  std::vector<float> left = fractions(side * side), right = fractions(side * side, 1), expected(side * side);
  DeviceArray<float> device_left(left), device_right(right), product(side * side);
  dim3 grid(side / tile, side / tile), block(tile, tile);
  race(
      state, [&] { multiply_tiles<<<grid, block>>>(device_left.data(), device_right.data(), product.data(), side); },
      [&] { multiply_on_host(left, right, expected, side); });
  expect_close(state, product.to_host(), expected);
}
BENCHMARK_AGAINST_HOST(tiled_matmul);

// One warp for each tile of the product.
__global__ void multiply_fragments(const __half* left, const __half* right, float* product, int side) {
  namespace wmma = nvcuda::wmma;
  wmma::fragment<wmma::matrix_a, tile, tile, tile, __half, wmma::row_major> left_tile;
  wmma::fragment<wmma::matrix_b, tile, tile, tile, __half, wmma::row_major> right_tile;
  wmma::fragment<wmma::accumulator, tile, tile, tile, float> sums;
  int row = blockIdx.y * tile, column = blockIdx.x * tile;
  wmma::fill_fragment(sums, 0);
  for (int start = 0; start < side; start += tile) {
    wmma::load_matrix_sync(left_tile, left + row * side + start, side);
    wmma::load_matrix_sync(right_tile, right + start * side + column, side);
    wmma::mma_sync(sums, left_tile, right_tile, sums);
  }
  wmma::store_matrix_sync(product + row * side + column, sums, side, wmma::mem_row_major);
}

void tensor_matmul(benchmark::State& state) {
  constexpr int side = 384;
  std::vector<float> left = fractions(side * side), right = fractions(side * side, 1), expected(side * side);
  DeviceArray<__half> device_left(std::vector<__half>(left.begin(), left.end()));
  DeviceArray<__half> device_right(std::vector<__half>(right.begin(), right.end()));
  DeviceArray<float> product(side * side);
  dim3 grid(side / tile, side / tile);
  race(
      state, [&] { multiply_fragments<<<grid, 32>>>(device_left.data(), device_right.data(), product.data(), side); },
      [&] { multiply_on_host(left, right, expected, side); });
  expect_close(state, product.to_host(), expected);
}
BENCHMARK_AGAINST_HOST(tensor_matmul);

// Folds a set of values into a few totals: `kernel` on the device, and `add(totals, value)` on the host.
template <class Add>
void race_totals(benchmark::State& state, void (*kernel)(const unsigned*, unsigned, unsigned*), unsigned total_count,
                 Add add) {
  constexpr unsigned count = 1 << 22;
  std::vector<unsigned> values = tabulate<unsigned>(count, noise), expected(total_count);
  DeviceArray<unsigned> device_values(values), totals(total_count);
  race(
      state,
      [&] {
        REQUIRE_SUCCESS(cudaMemsetAsync(totals.data(), 0, total_count * sizeof(unsigned)));
        kernel<<<512, block_size>>>(device_values.data(), count, totals.data());
      },
      [&] {
        std::vector<unsigned> fresh(total_count);
        for (unsigned value : values) add(fresh.data(), value);
        expected = fresh;
      });
  expect_close(state, totals.to_host(), expected);
}

__global__ void sum_all(const unsigned* values, unsigned count, unsigned* total) {
  __shared__ unsigned sums[block_size];
  unsigned sum = 0;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) sum += values[i];
  for (unsigned half = block_size / 2; half >= 32; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) sums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x < half) sum += sums[threadIdx.x + half];
  }
  if (threadIdx.x >= 32) return;
  for (unsigned distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(all_lanes, sum, distance);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

void reduction(benchmark::State& state) {
  race_totals(state, sum_all, 1, [](unsigned* total, unsigned value) { *total += value; });
}
BENCHMARK_AGAINST_HOST(reduction);

__global__ void count_top_bytes(const unsigned* values, unsigned count, unsigned* totals) {
  __shared__ unsigned counts[block_size];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    atomicAdd(&counts[values[i] >> 24], 1);
  }
  __syncthreads();
  atomicAdd(&totals[threadIdx.x], counts[threadIdx.x]);
}

void atomics(benchmark::State& state) {
  race_totals(state, count_top_bytes, 256, [](unsigned* totals, unsigned value) { ++totals[value >> 24]; });
}
BENCHMARK_AGAINST_HOST(atomics);

// Whole numbers, so that the order of the sums does not matter.
__global__ void weigh_top_bytes(const unsigned* values, unsigned count, unsigned* totals) {
  __shared__ float weights[block_size];
  weights[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    atomicAdd(&weights[values[i] >> 24], float(values[i] % 4));
  }
  __syncthreads();
  atomicAdd(&totals[threadIdx.x], unsigned(weights[threadIdx.x]));
}

void float_atomics(benchmark::State& state) {
  race_totals(state, weigh_top_bytes, 256, [](unsigned* totals, unsigned value) { totals[value >> 24] += value % 4; });
}
BENCHMARK_AGAINST_HOST(float_atomics);

int main(int argc, char** argv) { return run_benchmarks(argc, argv); }
