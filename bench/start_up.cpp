// Times a whole small CUDA process under `stuntgpu run` against an empty C++ program, and that under `run` too.
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

struct Cost {
  double milliseconds;
  long peak_kib;
};

Cost run(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });

  auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  int status = 0;
  rusage usage{};
  if (posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0 ||
      wait4(child, &status, 0, &usage) != child || status != 0) {
    throw std::runtime_error(command.back() + " failed");
  }
  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  return {elapsed.count(), usage.ru_maxrss};
}

double median_milliseconds(std::vector<Cost> costs) {
  std::ranges::sort(costs, {}, &Cost::milliseconds);
  return costs[costs.size() / 2].milliseconds;
}

void report(const std::string& empty, const std::string& stuntgpu, const std::string& program) {
  std::filesystem::path cache = std::filesystem::absolute("start-up-cache");
  std::filesystem::remove_all(cache);
  setenv("STUNTGPU_CACHE_DIR", cache.c_str(), 1);

  // Taking turns spreads any other load on the machine over both.
  std::vector<Cost> baseline;
  std::vector<Cost> bystander;
  std::vector<Cost> measured;
  for (int round = 0; round < 101; ++round) {
    baseline.push_back(run({empty}));
    bystander.push_back(run({stuntgpu, "run", "--", empty}));
    measured.push_back(run({stuntgpu, "run", "--", program}));
  }

  double empty_time = median_milliseconds(baseline);
  double program_time = median_milliseconds(measured);
  double peak_megabytes = static_cast<double>(std::ranges::max(measured, {}, &Cost::peak_kib).peak_kib) * 1024 / 1e6;
  bool cache_is_empty = !std::filesystem::exists(cache) || std::filesystem::is_empty(cache);
  std::printf("empty C++ program  %6.2f ms\n", empty_time);
  std::printf("the same under run %6.2f ms\n", median_milliseconds(bystander));
  std::printf("vector add         %6.2f ms, %.1f times as long\n", program_time, program_time / empty_time);
  std::printf("peak memory        %6.1f MB\n", peak_megabytes);
  std::printf("kernel cache       %s\n", cache_is_empty ? "stayed empty" : "was written to");
}

} // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("expected the arguments EMPTY_PROGRAM STUNTGPU CUDA_PROGRAM");
  report(argv[1], argv[2], argv[3]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return EXIT_FAILURE;
}
