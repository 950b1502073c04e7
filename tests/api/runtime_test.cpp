#include "support.h"

#include <array>
#include <cstring>
#include <numeric>
#include <thread>

namespace {

using Runtime = CudaTest;

int driver_attribute(CUdevice_attribute attribute) {
  int value = 0;
  EXPECT_OK(cuDeviceGetAttribute(&value, attribute, 0));
  return value;
}

cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  EXPECT_OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes;
}

size_t free_memory() {
  size_t free = 0, total = 0;
  EXPECT_OK(cudaMemGetInfo(&free, &total));
  return free;
}

TEST_F(Runtime, PropertiesAgreeWithTheDriver) {
  cudaDeviceProp properties{};
  ASSERT_OK(cudaGetDeviceProperties(&properties, 0));
  EXPECT_EQ(properties.major, driver_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
  EXPECT_EQ(properties.multiProcessorCount, driver_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  EXPECT_EQ(properties.warpSize, 32);
  EXPECT_EQ(properties.maxThreadsDim[2], 64);
  EXPECT_EQ(properties.sharedMemPerBlock, 48 << 10);

  std::array<char, 256> text{};
  CUuuid uuid{};
  int device = -1;
  EXPECT_OK(cuDeviceGetName(text.data(), text.size(), 0));
  EXPECT_STREQ(properties.name, text.data());
  EXPECT_OK(cuDeviceGetUuid(&uuid, 0));
  EXPECT_EQ(std::memcmp(&uuid, &properties.uuid, sizeof uuid), 0);
  EXPECT_OK(cudaDeviceGetPCIBusId(text.data(), text.size(), 0));
  EXPECT_OK(cudaDeviceGetByPCIBusId(&device, text.data()));
  EXPECT_EQ(device, 0);
}

TEST_F(Runtime, LastErrorBelongsToOneThreadAndIsReadOnce) {
  EXPECT_EQ(cudaSetDevice(1000), cudaErrorInvalidDevice);
  EXPECT_OK(cudaDeviceSynchronize());
  std::thread([] { EXPECT_OK(cudaGetLastError()); }).join();
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  EXPECT_OK(cudaGetLastError());
  EXPECT_STREQ(cudaGetErrorName(cudaErrorInvalidDevice), "cudaErrorInvalidDevice");
  EXPECT_STREQ(cudaGetErrorString(cudaError_t(998)), "unrecognized error code");
}

TEST_F(Runtime, MemoryRunsOutAndComesBack) {
  constexpr size_t size = 64 << 20;
  const size_t before = free_memory();
  void *block = nullptr, *too_much = nullptr;
  ASSERT_OK(cudaMalloc(&block, size));
  EXPECT_LE(free_memory(), before - size);
  EXPECT_EQ(cudaMalloc(&too_much, before), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaMalloc(&too_much, SIZE_MAX), cudaErrorMemoryAllocation);
  EXPECT_OK(cudaFree(block));
  EXPECT_EQ(free_memory(), before);
}

TEST_F(Runtime, FreesOnlyWhatItAllocated) {
  int* const values = device_ints(2);
  EXPECT_OK(cudaFree(nullptr));
  EXPECT_EQ(cudaFree(values + 1), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFreeHost(values), cudaErrorInvalidValue);
  EXPECT_OK(cudaFree(values));
  EXPECT_EQ(cudaFree(values), cudaErrorInvalidValue);
}

TEST_F(Runtime, ChecksCopies) {
  int* const values = device_ints(4);
  std::array<int, 8> host{};
  EXPECT_EQ(cudaMemcpy(values, host.data(), sizeof host, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(values, nullptr, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(values, host.data(), 4, cudaMemcpyKind(7)), cudaErrorInvalidMemcpyDirection);
  EXPECT_EQ(cudaMemcpy2D(values, 4, host.data(), 8, 8, 2, cudaMemcpyHostToDevice), cudaErrorInvalidPitchValue);
  EXPECT_EQ(cudaMemset(values + 1, 0, 16), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpyToSymbol(static_cast<const void*>(host.data()), host.data(), 4), cudaErrorInvalidSymbol);
}

TEST_F(Runtime, CopiesLargeBuffersThereAndBack) {
  std::vector<int> sent(1 << 18), received(sent.size());
  std::iota(sent.begin(), sent.end(), 0);
  const size_t bytes = sent.size() * sizeof(int);
  int *const first = device_ints(sent.size()), *const second = device_ints(sent.size());
  EXPECT_OK(cudaMemcpy(first, sent.data(), bytes, cudaMemcpyDefault));
  EXPECT_OK(cudaMemcpy(second, first, bytes, cudaMemcpyDeviceToDevice));
  EXPECT_OK(cudaMemset(first, 0xff, bytes));
  EXPECT_OK(cudaMemcpy(received.data(), second, bytes, cudaMemcpyDefault));
  EXPECT_TRUE(received == sent);
  EXPECT_EQ(read(first + sent.size() - 1), -1);
}

TEST_F(Runtime, PadsPitchedRows) {
  char* rows = nullptr;
  size_t pitch = 0;
  ASSERT_OK(cudaMallocPitch(&rows, &pitch, 3, 2));
  EXPECT_EQ(pitch % driver_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT), 0);
  EXPECT_OK(cudaMemcpy2D(rows, pitch, "abcdef", 3, 3, 2, cudaMemcpyHostToDevice));
  EXPECT_OK(cudaMemset2D(rows + 1, pitch, '-', 1, 2));
  char text[7] = {};
  EXPECT_OK(cudaMemcpy2D(text, 3, rows, pitch, 3, 2, cudaMemcpyDeviceToHost));
  EXPECT_STREQ(text, "a-cd-f");
}

TEST_F(Runtime, KernelsReachPinnedManagedAndRegisteredMemory) {
  int* const pinned = pinned_int();
  int* managed = nullptr;
  ASSERT_OK(cudaMallocManaged(&managed, sizeof(int)));
  *managed = 0;
  std::vector<int> registered(1024);
  ASSERT_OK(cudaHostRegister(registered.data(), 4096, cudaHostRegisterDefault));
  EXPECT_EQ(cudaHostRegister(registered.data(), 4096, 0), cudaErrorHostMemoryAlreadyRegistered);

  for (int* value : {pinned, managed, registered.data()}) {
    EXPECT_OK(launch("add", nullptr, attributes_of(value).devicePointer, 3));
    EXPECT_OK(cudaDeviceSynchronize());
    EXPECT_EQ(*value, 3);
  }
  EXPECT_EQ(attributes_of(pinned).type, cudaMemoryTypeHost);
  EXPECT_EQ(attributes_of(managed).type, cudaMemoryTypeManaged);
  EXPECT_EQ(attributes_of(device_ints()).type, cudaMemoryTypeDevice);

  EXPECT_EQ(cudaHostUnregister(registered.data() + 1), cudaErrorInvalidValue);
  EXPECT_OK(cudaHostUnregister(registered.data()));
  EXPECT_EQ(attributes_of(registered.data()).type, cudaMemoryTypeUnregistered);
  EXPECT_EQ(cudaHostUnregister(registered.data()), cudaErrorHostMemoryNotRegistered);
}

TEST_F(Runtime, KeepsLimitsUntilAReset) {
  size_t stack = 0;
  EXPECT_OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  EXPECT_OK(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
  EXPECT_EQ(stack, 4096);
  EXPECT_OK(cudaDeviceReset());
  EXPECT_OK(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
  EXPECT_EQ(stack, 1024);
}

TEST_F(Runtime, KernelOutputAppearsAtASynchronisation) {
  testing::internal::CaptureStdout();
  EXPECT_OK(launch("greet", nullptr));
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "hello\n");
}

// The manual makes a fault fatal to the process's use of CUDA, so it happens in one of its own.
TEST_F(Runtime, AFaultSticks) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto fault = [&] {
    void* block = nullptr;
    const bool stuck =
        launch("add", nullptr, reinterpret_cast<int*>(16), 1) == CUDA_SUCCESS &&
        cudaDeviceSynchronize() == cudaErrorIllegalAddress && cudaGetLastError() == cudaErrorIllegalAddress &&
        cudaMalloc(&block, 4) == cudaErrorIllegalAddress && cuCtxSynchronize() == CUDA_ERROR_ILLEGAL_ADDRESS;
    std::exit(stuck ? 0 : 1);
  };
  EXPECT_EXIT(fault(), testing::ExitedWithCode(0), "");
}

} // namespace
