// Sends numbers through the device and back, and copes with what can go wrong on the way. The code for that never runs
// on a healthy card, so stuntgpu tests it:
//
//   nvcc round_trip.cpp -o round_trip
//   stuntgpu sweep -- ./round_trip                        each allocation fails in turn
//   stuntgpu run --config stuntgpu.toml -- ./round_trip   a crowded card with bad memory

#include <algorithm>
#include <cstdio>
#include <cuda_runtime_api.h>
#include <memory>
#include <numeric>
#include <vector>

namespace {

// Make this a raw pointer, and the sweep lists the run that leaks.
using DeviceMemory = std::unique_ptr<void, decltype(&cudaFree)>;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw status;
}

DeviceMemory allocate(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

std::vector<int> round_trip(const std::vector<int>& input, size_t batch) {
  const DeviceMemory first = allocate(batch * sizeof(int));
  const DeviceMemory second = allocate(batch * sizeof(int));
  std::vector<int> output(input.size());
  for (size_t done = 0; done < input.size(); done += batch) {
    const size_t bytes = std::min(batch, input.size() - done) * sizeof(int);
    check(cudaMemcpy(first.get(), &input[done], bytes, cudaMemcpyHostToDevice));
    check(cudaMemcpy(second.get(), first.get(), bytes, cudaMemcpyDeviceToDevice));
    check(cudaMemcpy(&output[done], second.get(), bytes, cudaMemcpyDeviceToHost));
  }
  return output;
}

} // namespace

int main() {
  std::vector<int> input(1 << 16);
  std::iota(input.begin(), input.end(), 0);

  size_t batch = input.size();
  for (int attempt = 0; attempt < 5; ++attempt) {
    try {
      const bool is_intact = round_trip(input, batch) == input;
      std::printf("%s, in batches of %zu\n", is_intact ? "intact" : "damaged", batch);
      return is_intact ? 0 : 1;
    } catch (const cudaError_t status) {
      std::printf("%s\n", cudaGetErrorString(status));
      if (status == cudaErrorMemoryAllocation)
        batch /= 2;
      else
        cudaDeviceReset();
    }
  }
  return 1;
}
