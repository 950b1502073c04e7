// Resident memory over many launches, allocations and module loads. It should stay flat.
#include "../tests/kernels/harness.h"

#include <fstream>
#include <string>
#include <unistd.h>

__global__ void count_up(unsigned* counter) { ++*counter; }

double resident_megabytes() {
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return double(pages * getpagesize()) / 1e6;
}

template <class Step>
void repeat(const char* name, unsigned times, Step step) {
  double early = 0;
  for (unsigned round = 0; round < times; ++round) {
    if (round == times / 10) early = resident_megabytes();
    step(round);
  }
  wait_for_kernel(name);
  printf("%7u %-12s %5.1f MB after a tenth, %5.1f MB after all\n", times, name, early, resident_megabytes());
}

void allocate_and_free(unsigned round) {
  void* memory = nullptr;
  REQUIRE_SUCCESS(cudaMalloc(&memory, 1 + noise(round) % 100'000));
  REQUIRE_SUCCESS(cudaMemset(memory, 0, 1));
  REQUIRE_SUCCESS(cudaFree(memory));
}

// Each module is new, and its kernel runs.
void load_and_unload(unsigned round) {
  const std::string name = "kernel" + std::to_string(round);
  const std::string ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.entry " + name + "() { ret; }";
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  REQUIRE_SUCCESS(cudaLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  REQUIRE_SUCCESS(cudaLibraryGetKernel(&kernel, library, name.c_str()));
  REQUIRE_SUCCESS(cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, nullptr));
  wait_for_kernel(name.c_str());
  REQUIRE_SUCCESS(cudaLibraryUnload(library));
}

int main() {
  constexpr unsigned million = 1'000'000;
  const DeviceArray<unsigned> counter(1);
  repeat("launches", million, [&](unsigned) { count_up<<<1, 1>>>(counter.data()); });
  expect_equal("the launches that ran", counter.to_host()[0], million);
  repeat("allocations", million, allocate_and_free);
  repeat("module loads", 10'000, load_and_unload);
  return exit_status();
}
