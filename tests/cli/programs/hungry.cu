// Usage: hungry device|module|block|thread. Asks for what the host cannot give, and prints the status.
#include <cstdio>
#include <string>
#include <sys/resource.h>

__global__ void nothing() {}

__global__ void with_large_frame(int index, int* result) {
  volatile int frame[100'000];
  frame[threadIdx.x] = 1;
  if (result) *result = frame[index];
}

void limit_memory(rlim_t bytes) {
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_DATA, &limit);
}

cudaError_t ask_for(const std::string& what) {
  const std::string ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.global .b8 a[1000000000] = {1};";
  limit_memory(what == "thread" ? 4 << 20 : 128 << 20);
  void* memory = nullptr;
  if (what == "device") return cudaMalloc(&memory, 1 << 30);
  if (what == "module") {
    cudaLibrary_t library = nullptr;
    if (const cudaError_t error = cudaLibraryLoadData(&library, ptx.c_str(), {}, {}, 0, {}, {}, 0)) return error;
    return cudaLibraryGetGlobal(&memory, nullptr, library, "a");
  }
  if (what == "block") with_large_frame<<<1, 1024>>>(0, nullptr);
  if (what == "thread") nothing<<<1, 1>>>();
  const cudaError_t at_launch = cudaGetLastError();
  return at_launch ? at_launch : cudaDeviceSynchronize();
}

int main(int, char** argv) { std::puts(cudaGetErrorName(ask_for(argv[1]))); }
