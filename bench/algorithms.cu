// Thrust's algorithms beside the C++ standard library's.
#include "against_host.h"

#include <numeric>
#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

using Values = std::vector<unsigned>;
using DeviceValues = thrust::device_vector<unsigned>;

// Each function reads its first argument and fills its second.
template <class OnDevice, class OnHost>
void race_algorithm(benchmark::State& state, unsigned count, OnDevice on_device, OnHost on_host) {
  const Values input = tabulate<unsigned>(count, noise);
  const DeviceValues device_input(input.begin(), input.end());
  Values expected(count), actual(count);
  DeviceValues output(count);
  race(state, [&] { on_device(device_input, output); }, [&] { on_host(input, expected); });
  thrust::copy(output.begin(), output.end(), actual.begin());
  expect_close(state, actual, expected);
}

void radix_sort(benchmark::State& state) {
  race_algorithm(
      state, 1 << 20,
      [](const DeviceValues& input, DeviceValues& output) {
        output = input;
        thrust::sort(output.begin(), output.end());
      },
      [](const Values& input, Values& output) {
        output = input;
        std::sort(output.begin(), output.end());
      });
}
BENCHMARK_AGAINST_HOST(radix_sort);

struct ByLowHalf {
  __host__ __device__ bool operator()(unsigned a, unsigned b) const { return a << 16 < b << 16; }
};

void merge_sort(benchmark::State& state) {
  race_algorithm(
      state, 1 << 19,
      [](const DeviceValues& input, DeviceValues& output) {
        output = input;
        thrust::stable_sort(output.begin(), output.end(), ByLowHalf{});
      },
      [](const Values& input, Values& output) {
        output = input;
        std::stable_sort(output.begin(), output.end(), ByLowHalf{});
      });
}
BENCHMARK_AGAINST_HOST(merge_sort);

void inclusive_scan(benchmark::State& state) {
  race_algorithm(
      state, 1 << 22,
      [](const DeviceValues& input, DeviceValues& output) {
        thrust::inclusive_scan(input.begin(), input.end(), output.begin());
      },
      [](const Values& input, Values& output) { std::inclusive_scan(input.begin(), input.end(), output.begin()); });
}
BENCHMARK_AGAINST_HOST(inclusive_scan);

void reduce(benchmark::State& state) {
  race_algorithm(
      state, 1 << 22,
      [](const DeviceValues& input, DeviceValues& output) { output[0] = thrust::reduce(input.begin(), input.end()); },
      [](const Values& input, Values& output) { output[0] = std::reduce(input.begin(), input.end()); });
}
BENCHMARK_AGAINST_HOST(reduce);

int main(int argc, char** argv) { return run_benchmarks(argc, argv); }
