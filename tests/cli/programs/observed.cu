// With `racy` it has a race; `even` and `odd` take different branches. The tests name its lines.
#include <cstring>
#include <unistd.h>

__device__ int mirrored(const int* row, int thread) { return row[63 - thread]; }

__global__ void reverse(int* values) {
  __shared__ int row[64];
  row[threadIdx.x] = values[threadIdx.x];
  values[threadIdx.x] = mirrored(row, threadIdx.x);
}

__global__ void choose(int* values, bool is_odd) {
  if (is_odd) {
    atomicAdd(values, 3);
    return;
  }
  atomicMax(values + 1, threadIdx.x);
}

__global__ void unused(int* values) { *values = 1; }

int main(int argc, char** argv) {
  int* values;
  cudaStream_t stream;
  cudaMalloc(&values, 256);
  cudaStreamCreate(&stream);
  cudaMemset(values, 0, 256);
  if (strcmp(argv[1], "racy") == 0)
    for (int round = 0; round < 3; ++round) reverse<<<1, 64, 0, stream>>>(values);
  else
    choose<<<2, 16, 0, stream>>>(values, strcmp(argv[1], "odd") == 0);
  if (argc > 2 && argv[2][0] == '-') return 0;
  int first;
  cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost);
  if (argc > 2) _exit(argv[2][0] - '0');
}
