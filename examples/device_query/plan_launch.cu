// Fits a job to whatever card it finds, by asking, and runs it. Try it on other cards:
//
//   nvcc plan_launch.cu -o plan_launch
//   stuntgpu run --gpu rtx3090 --count 2 --memory 3MiB -- ./plan_launch

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int elements = 1 << 20;
constexpr int threads = 256;

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::printf("stopped: %s\n", cudaGetErrorName(error));
  std::exit(1);
}

// Reverses each tile.
__global__ void reverse(int* values, int count, int tile_size) {
  extern __shared__ int tile[];
  const int start = blockIdx.x * tile_size, size = min(tile_size, count - start);
  for (int n = threadIdx.x; n < size; n += blockDim.x) tile[n] = values[start + n];
  __syncthreads();
  for (int n = threadIdx.x; n < size; n += blockDim.x) values[start + n] = tile[size - 1 - n];
}

cudaDeviceProp choose_device() {
  cudaDeviceProp properties{};
  properties.major = 8;
  int count = 0, device = 0;
  check(cudaGetDeviceCount(&count));
  check(cudaChooseDevice(&device, &properties));
  check(cudaSetDevice(device));
  check(cudaGetDeviceProperties(&properties, device));
  std::printf("%d x %s, compute capability %d.%d, %d SMs\n", count, properties.name, properties.major, properties.minor,
              properties.multiProcessorCount);
  return properties;
}

// Takes all the shared memory that a block may have.
int choose_tile_size(const cudaDeviceProp& properties) {
  const int bytes = int(properties.sharedMemPerBlockOptin);
  int blocks = 0;
  check(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, threads, bytes));
  std::printf("tiles of %d KiB, %d on each SM\n", bytes >> 10, blocks);
  return bytes / int(sizeof(int));
}

// Halves the request until it fits, and gives the number of elements.
int allocate_batch(int*& batch) {
  int size = elements;
  while (cudaMalloc(&batch, size * sizeof(int)) == cudaErrorMemoryAllocation && size > 1) {
    cudaGetLastError();
    size /= 2;
  }
  std::printf("batches: %d\n", elements / size);
  return size;
}

} // namespace

int main() {
  const int tile_size = choose_tile_size(choose_device());
  int* batch = nullptr;
  const int size = allocate_batch(batch);

  std::vector<int> values(elements);
  for (int n = 0; n < elements; ++n) values[n] = n;
  for (int start = 0; start < elements; start += size) {
    check(cudaMemcpy(batch, &values[start], size * sizeof(int), cudaMemcpyHostToDevice));
    reverse<<<(size + tile_size - 1) / tile_size, threads, tile_size * sizeof(int)>>>(batch, size, tile_size);
    check(cudaGetLastError());
    check(cudaMemcpy(&values[start], batch, size * sizeof(int), cudaMemcpyDeviceToHost));
  }
  check(cudaFree(batch));

  const bool is_right = values.front() == tile_size - 1 && values.back() == elements - 1 - (size - 1) % tile_size;
  std::puts(is_right ? "right" : "wrong");
  return is_right ? 0 : 1;
}
