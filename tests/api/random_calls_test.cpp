// Threads call the driver and the runtime at random, with handles that are alive, stale, null or of another type, and
// with numbers of any size. Each call must return one of CUDA's codes.
#include "basics.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <cuda_runtime_api.h>
#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <thread>
#include <typeindex>
#include <utility>

namespace {

// The latest values of each type that calls have given.
class Pools {
public:
  void add(std::type_index type, uint64_t value) {
    const std::lock_guard lock(mutex_);
    std::vector<uint64_t>& pool = pools_[type];
    if (pool.size() == 4) pool.erase(pool.begin());
    pool.push_back(value);
  }

  uint64_t pick(std::type_index type, std::mt19937_64& random) {
    const std::lock_guard lock(mutex_);
    const bool strays = random() % 16 == 0 && !pools_.empty();
    const auto& pool = strays ? std::next(pools_.begin(), int(random() % pools_.size()))->second : pools_[type];
    return pool.empty() || random() % 16 == 0 ? 0 : pool[random() % pool.size()];
  }

private:
  std::mutex mutex_;
  std::map<std::type_index, std::vector<uint64_t>> pools_;
};

template <class T, class... Handles>
constexpr bool is_any_of = (std::is_same_v<T, Handles> || ...);
template <class T>
constexpr bool is_pooled = is_any_of<T, CUcontext, CUstream, CUevent, CUmodule, CUfunction, CUgraph, CUgraphNode,
                                     CUgraphExec, CUmemoryPool, CUdeviceptr>;

class Caller {
public:
  Caller(Pools& pools, uint64_t seed) : random(seed), pools_(pools) {}

  template <class T>
  T any() {
    using Target = std::remove_pointer_t<T>;
    if constexpr (std::is_same_v<T, CUdeviceptr>) {
      return pools_.pick(typeid(T), random) + (random() % 4 == 0 ? any<unsigned>() : 0);
    } else if constexpr (is_pooled<T>) {
      return reinterpret_cast<T>(pools_.pick(typeid(T), random));
    } else if constexpr (std::is_pointer_v<T>) {
      if (random() % 16 == 0) return nullptr;
      void* const place = places_[next_place_++ % places_.size()].data();
      std::memset(place, 0, sizeof places_[0]);
      if constexpr (is_pooled<Target>) results_.emplace_back(typeid(Target), place);
      return static_cast<T>(place);
    } else if constexpr (std::is_enum_v<T>) {
      return T(random() % 2);
    } else {
      constexpr uint64_t numbers[] = {0, 0, 0, 0, 1, 1, 1, 2, 4, 64, 64, 256, ~0ULL, ~0ULL >> 1, ~0ULL << 31};
      return T(numbers[random() % std::size(numbers)]);
    }
  }

  template <class Result, class... Parameters>
  int call(Result (*function)(Parameters...)) {
    return finish(std::apply(function, std::tuple<Parameters...>{any<Parameters>()...}));
  }

  int finish(int code) {
    for (const auto& [type, place] : std::exchange(results_, {}))
      if (code == 0) pools_.add(type, *static_cast<uint64_t*>(place));
    return code;
  }

  std::mt19937_64 random;

private:
  Pools& pools_;
  std::array<std::array<uint64_t, 128>, 8> places_{};
  size_t next_place_ = 0;
  std::vector<std::pair<std::type_index, void*>> results_;
};

using Step = std::function<int(Caller&)>;

template <class... Functions>
std::vector<Step> steps_for(Functions... functions) {
  return {[=](Caller& caller) { return caller.call(functions); }...};
}

// A size may not exceed the host's own memory, and a kernel's fault would leave little to test, so these choose more.
std::vector<Step> guided_steps() {
  static std::array<char, 256> on_host;
  return {
      [](Caller& caller) { return caller.finish(cuModuleLoadData(caller.any<CUmodule*>(), kernels_ptx)); },
      [](Caller& caller) {
        return caller.finish(cuModuleGetFunction(caller.any<CUfunction*>(), caller.any<CUmodule>(), "narrow"));
      },
      [](Caller& caller) {
        const unsigned blocks = caller.random() % 3, threads = caller.any<unsigned>();
        return cuLaunchKernel(caller.any<CUfunction>(), blocks, 1, 1, threads, 1, 1, caller.any<unsigned>(),
                              caller.any<CUstream>(), nullptr, nullptr);
      },
      [](Caller& caller) {
        return cuMemcpyHtoDAsync(caller.any<CUdeviceptr>(), on_host.data(), caller.any<uint8_t>(),
                                 caller.any<CUstream>());
      },
      [](Caller& caller) { return cuLaunchHostFunc(caller.any<CUstream>(), [](void*) {}, nullptr); },
      [](Caller& caller) { return caller.random() % 8 == 0 ? caller.call(cuCtxDestroy) : 0; },
      [](Caller& caller) { return caller.random() % 32 == 0 ? cudaDeviceReset() : cudaSetDevice(0); },
      [](Caller& caller) { return caller.finish(cuCtxCreate(caller.any<CUcontext*>(), nullptr, 0, 0)); },
  };
}

std::vector<Step> all_steps() {
  std::vector<Step> steps = steps_for(
      cuCtxGetCurrent, cuCtxSetCurrent, cuCtxPushCurrent, cuCtxPopCurrent, cuCtxSynchronize, cuCtxGetDevice,
      cuCtxEnablePeerAccess, cuCtxRecordEvent, cuCtxWaitEvent, cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRelease,
      cuDeviceGetAttribute, cuMemAlloc, cuMemAllocPitch, cuMemAllocManaged, cuMemFree, cuMemGetInfo,
      cuMemGetAddressRange, cuMemAllocAsync, cuMemAllocFromPoolAsync, cuMemFreeAsync, cuDeviceGetDefaultMemPool,
      cuMemPoolTrimTo, cuMemPoolDestroy, cuMemcpyDtoD, cuMemcpyDtoDAsync, cuMemsetD8, cuMemsetD32Async,
      cuMemsetD2D16Async, cuPointerGetAttribute, cuMemAddressReserve, cuMemAddressFree, cuMemUnmap, cuStreamCreate,
      cuStreamCreateWithPriority, cuStreamDestroy, cuStreamQuery, cuStreamSynchronize, cuStreamWaitEvent,
      cuStreamGetCtx, cuStreamCopyAttributes, cuStreamAttachMemAsync, cuStreamWriteValue32, cuStreamBeginCapture,
      cuStreamEndCapture, cuStreamIsCapturing, cuEventCreate, cuEventDestroy, cuEventRecord, cuEventRecordWithFlags,
      cuEventQuery, cuEventSynchronize, cuEventElapsedTime, cuModuleUnload, cuFuncGetAttribute, cuFuncSetAttribute,
      cuFuncGetModule, cuOccupancyMaxActiveBlocksPerMultiprocessor, cuGraphCreate, cuGraphClone, cuGraphDestroy,
      cuGraphDestroyNode, cuGraphAddEmptyNode, cuGraphAddChildGraphNode, cuGraphAddEventRecordNode,
      cuGraphAddEventWaitNode, cuGraphAddMemFreeNode, cuGraphChildGraphNodeGetGraph, cuGraphNodeFindInClone,
      cuGraphNodeGetType, cuGraphNodeSetEnabled, cuGraphInstantiateWithFlags, cuGraphExecUpdate, cuGraphExecDestroy,
      cuGraphUpload, cuGraphLaunch, cudaDeviceSynchronize, cudaGetLastError, cudaSetDevice, cudaGetDeviceProperties,
      cudaStreamCreateWithFlags, cudaStreamDestroy, cudaEventCreateWithFlags, cudaEventRecord, cudaGraphLaunch,
      cudaDeviceGraphMemTrim);
  std::ranges::copy(guided_steps(), std::back_inserter(steps));
  return steps;
}

// --gtest_random_seed chooses other calls.
TEST(RandomCalls, GiveCodes) {
  ASSERT_OK(cudaSetDevice(0));
  const std::vector<Step> steps = all_steps();
  Pools pools;
  std::atomic<int> successes = 0;
  constexpr int thread_count = 4, calls_each = 20'000;
  std::vector<std::jthread> threads(thread_count);
  for (int index = 0; index < thread_count; ++index) {
    threads[index] = std::jthread([&, index] {
      Caller caller(pools, GTEST_FLAG_GET(random_seed) * thread_count + index);
      for (int turn = 0; turn < calls_each; ++turn) {
        const int code = steps[caller.random() % steps.size()](caller);
        ASSERT_TRUE(code >= 0 && code < cudaErrorUnknown) << code;
        successes += code == 0;
      }
    });
  }
  threads.clear();
  EXPECT_GT(successes, thread_count * calls_each / 10);
}

} // namespace
