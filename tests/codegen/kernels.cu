// Kernels whose compiled form test_jit.py looks at. With the argument `small` or `hot`, only scale runs: once, or
// often.
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <string>
#include <sys/wait.h>

constexpr int side = 256, tile = 16;

extern "C" __global__ void scale(int n, float factor, float* values) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] *= factor;
}

extern "C" __global__ void tiled_product(int n, const float* a, const float* b, float* c) {
  __shared__ float left[tile][tile], right[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * tile + x, row = blockIdx.y * tile + y;
  float sum = 0;
  for (int first = 0; first < n; first += tile) {
    left[y][x] = a[row * n + first + x];
    right[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

extern "C" __global__ void swizzle(const float4* in, float4* out) {
  const float4 v = in[threadIdx.x];
  out[threadIdx.x] = {v.w, v.z, v.y, v.x};
}

extern "C" __global__ void look_up(const float* keys, const float* table, float* out) {
  out[threadIdx.x] = table[int(keys[threadIdx.x])];
}

extern "C" __global__ void follow_chains(const float* links, float* lengths) {
  float length = 0;
  for (int at = threadIdx.x; at < side; at += int(links[at])) ++length;
  lengths[threadIdx.x] = length;
}

extern "C" __global__ void shade_disc(int width, float radius, float* image) {
  const int x = blockIdx.x * tile + threadIdx.x, y = blockIdx.y * tile + threadIdx.y;
  if (x < width && x * x + y * y < radius * radius) image[y * width + x] = radius;
}

extern "C" __global__ void attract(int n, const float* distances, float* forces) {
  __shared__ float near[side];
  near[threadIdx.x] = distances[threadIdx.x];
  __syncthreads();
  const float* const row = near + n;
  forces[threadIdx.x] = rsqrtf(row[0] + row[2] + row[4] + row[6] + row[8] + row[10] + threadIdx.x) * __expf(row[12]);
}

volatile std::sig_atomic_t children_signalled = 0;

int main(int argc, char** argv) {
  std::signal(SIGCHLD, [](int) { children_signalled = 1; });
  const std::string mode = argc > 1 ? argv[1] : "all";
  constexpr int count = side * side;
  float *ones, *out;
  cudaMallocManaged(&ones, count * sizeof(float));
  cudaMallocManaged(&out, count * sizeof(float));
  for (int i = 0; i < count; ++i) ones[i] = 1;

  for (int n = 0; n < (mode == "hot" ? 200 : 1); ++n) scale<<<count / 256, 256>>>(count, 1, ones);
  if (mode == "all") {
    swizzle<<<1, 64>>>(reinterpret_cast<float4*>(ones), reinterpret_cast<float4*>(out));
    look_up<<<1, 64>>>(ones, ones, out);
    follow_chains<<<1, 64>>>(ones, out);
    attract<<<1, side>>>(1, ones, out);
    shade_disc<<<dim3(2, 2), dim3(tile, tile)>>>(side, 20, out);
    tiled_product<<<dim3(side / tile, side / tile), dim3(tile, tile)>>>(side, ones, ones, out);
  }
  const bool ran = cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess;
  const bool right = ran && ones[count - 1] == 1 && (mode != "all" || out[count - 1] == side);
  const bool saw_no_child = wait(nullptr) == -1 && errno == ECHILD && !children_signalled;
  std::puts(!right ? "wrong" : saw_no_child ? "right" : "saw a child");
}
