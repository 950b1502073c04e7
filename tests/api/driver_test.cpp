#include "support.h"

#include <array>
#include <thread>

namespace {

using Driver = CudaTest;

void* proc_address(const char* name, int version, cuuint64_t flags = CU_GET_PROC_ADDRESS_DEFAULT) {
  void* function = nullptr;
  EXPECT_OK(cuGetProcAddress(name, &function, version, flags, nullptr));
  return function;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  EXPECT_OK(cuCtxGetCurrent(&context));
  return context;
}

TEST_F(Driver, NamesErrors) {
  const char* name = nullptr;
  EXPECT_OK(cuGetErrorName(CUDA_ERROR_STREAM_CAPTURE_MERGE, &name));
  EXPECT_STREQ(name, "CUDA_ERROR_STREAM_CAPTURE_MERGE");
  EXPECT_EQ(cuGetErrorString(CUresult(998), &name), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(name, nullptr);
}

TEST_F(Driver, ProcAddressFollowsVersionAndStreamFlag) {
  constexpr auto per_thread = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  EXPECT_NE(proc_address("cuMemAlloc", 2000), proc_address("cuMemAlloc", 3020));
  EXPECT_EQ(proc_address("cuMemAlloc", 3020), proc_address("cuMemAlloc", CUDA_VERSION, per_thread));
  EXPECT_NE(proc_address("cuMemcpyHtoD", CUDA_VERSION), proc_address("cuMemcpyHtoD", CUDA_VERSION, per_thread));

  const auto total_memory = reinterpret_cast<CUresult (*)(size_t*, CUdevice)>(proc_address("cuDeviceTotalMem", 12000));
  size_t direct = 0, indirect = 0;
  EXPECT_OK(cuDeviceTotalMem(&direct, 0));
  EXPECT_OK(total_memory(&indirect, 0));
  EXPECT_EQ(indirect, direct);
}

TEST_F(Driver, ProcAddressSaysWhyItFoundNothing) {
  void* function = &function;
  CUdriverProcAddressQueryResult status{};
  EXPECT_OK(cuGetProcAddress("cuNoSuchCall", &function, CUDA_VERSION, 0, &status));
  EXPECT_EQ(function, nullptr);
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  EXPECT_OK(cuGetProcAddress("cuLaunchKernelEx", &function, 10000, 0, &status));
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  EXPECT_EQ(cuGetProcAddress("cuInit", &function, 99000, 0, &status), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Driver, ContextsFormAStackForEachThread) {
  const CUcontext primary = current_context();
  CUcontext created = nullptr, popped = nullptr;
  ASSERT_OK(cuCtxCreate(&created, nullptr, 0, 0));
  EXPECT_EQ(current_context(), created);
  std::thread([] {
    CUdeviceptr address = 0;
    EXPECT_EQ(cuMemAlloc(&address, 4), CUDA_ERROR_INVALID_CONTEXT);
  }).join();

  EXPECT_OK(cuCtxPopCurrent(&popped));
  EXPECT_EQ(popped, created);
  EXPECT_OK(cuCtxPushCurrent(created));
  EXPECT_OK(cuCtxDestroy(created));
  EXPECT_EQ(current_context(), primary);
}

TEST_F(Driver, SharesThePrimaryContextWithTheRuntime) {
  CUcontext retained = nullptr;
  ASSERT_OK(cuDevicePrimaryCtxRetain(&retained, 0));
  EXPECT_EQ(retained, current_context());
  EXPECT_OK(cuDevicePrimaryCtxRelease(0));

  unsigned flags = 0;
  int active = 0;
  EXPECT_OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
  EXPECT_EQ(active, 1);
  EXPECT_OK(cuDevicePrimaryCtxReset(0));
  EXPECT_OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
  EXPECT_EQ(active, 0);
}

TEST_F(Driver, InitialisesVariablesAndTheirPointers) {
  CUdeviceptr numbers = 0, pointer = 0, pointee = 0;
  size_t size = 0;
  ASSERT_OK(cuModuleGetGlobal(&numbers, &size, module, "numbers"));
  ASSERT_OK(cuModuleGetGlobal(&pointer, nullptr, module, "second_number"));
  std::array<int, 3> values{};
  ASSERT_EQ(size, sizeof values);
  EXPECT_OK(cuMemcpyDtoH(values.data(), numbers, size));
  EXPECT_EQ(values, (std::array{7, 8, 0}));
  EXPECT_OK(cuMemcpyDtoH(&pointee, pointer, sizeof pointee));
  EXPECT_EQ(pointee, numbers + 4);
  EXPECT_EQ(cuMemFree(numbers), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Driver, ReportsWhatAModuleLacks) {
  CUfunction function = nullptr;
  CUdeviceptr address = 0;
  CUmodule other = nullptr;
  EXPECT_EQ(cuModuleGetFunction(&function, module, "absent"), CUDA_ERROR_NOT_FOUND);
  EXPECT_EQ(cuModuleGetGlobal(&address, nullptr, module, "absent"), CUDA_ERROR_NOT_FOUND);
  EXPECT_EQ(cuModuleLoad(&other, "absent.ptx"), CUDA_ERROR_FILE_NOT_FOUND);
}

TEST_F(Driver, LogsTheLineOfBrokenPtx) {
  std::array<char, 512> log{};
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log.data(), reinterpret_cast<void*>(log.size())};
  const char* const broken = ".version 8.0\n.target sm_75\n.address_size 64\n\n\n\n.global .u32 = ;\n";
  CUmodule other = nullptr;
  EXPECT_EQ(cuModuleLoadDataEx(&other, broken, 2, options, values), CUDA_ERROR_INVALID_PTX);
  EXPECT_NE(std::string_view(log.data()).find('7'), std::string_view::npos) << log.data();
}

TEST_F(Driver, TakesArgumentsInOneBuffer) {
  struct {
    int* values;
    int amount;
  } arguments{device_ints(2), 5};
  size_t size = sizeof(int*) + sizeof(int);
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  ASSERT_OK(cuLaunchKernel(kernel("add"), 1, 1, 1, 2, 1, 1, 0, nullptr, nullptr, extra));
  EXPECT_EQ(read(arguments.values + 1), 5);

  void* pointers[] = {&arguments.values, &arguments.amount};
  EXPECT_EQ(cuLaunchKernel(kernel("add"), 1, 1, 1, 2, 1, 1, 0, nullptr, pointers, extra), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuLaunchKernel(kernel("add"), 1, 1, 1, 2, 1, 1, 0, nullptr, nullptr, nullptr), CUDA_ERROR_INVALID_VALUE);

  void* empty[] = {CU_LAUNCH_PARAM_END};
  ASSERT_OK(cuLaunchKernel(kernel("add"), 1, 1, 1, 2, 1, 1, 0, nullptr, pointers, empty));
  EXPECT_EQ(read(arguments.values + 1), 10);
}

TEST_F(Driver, RefusesShapesBeyondTheLimits) {
  const auto launch_narrow = [&](unsigned grid_y, unsigned block_x) {
    const CUlaunchConfig config{1, grid_y, 1, block_x, 1, 1};
    return cuLaunchKernelEx(&config, kernel("narrow"), nullptr, nullptr);
  };
  EXPECT_OK(launch_narrow(2, 64));
  EXPECT_EQ(launch_narrow(0, 64), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch_narrow(65536, 64), CUDA_ERROR_INVALID_VALUE);
  EXPECT_NE(launch_narrow(1, 65), CUDA_SUCCESS);
  EXPECT_OK(cuCtxSynchronize());
}

TEST_F(Driver, SharedMemoryAbove48KiBNeedsOptingIn) {
  constexpr auto attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  const CUfunction narrow = kernel("narrow");
  int most = 0;
  ASSERT_OK(cuDeviceGetAttribute(&most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 0));
  EXPECT_EQ(cuLaunchKernel(narrow, 1, 1, 1, 1, 1, 1, most, nullptr, nullptr, nullptr), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuFuncSetAttribute(narrow, attribute, most + 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuFuncSetAttribute(narrow, attribute, most));
  EXPECT_OK(cuLaunchKernel(narrow, 1, 1, 1, 1, 1, 1, most, nullptr, nullptr, nullptr));

  int blocks = 0;
  EXPECT_OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, narrow, 32, most));
  EXPECT_EQ(blocks, 1);
}

TEST_F(Driver, OccupancyOfASmallKernelIsBoundByThreads) {
  int threads = 0, blocks = 0, grid_size = 0, block_size = 0;
  ASSERT_OK(cuDeviceGetAttribute(&threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 0));
  EXPECT_OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel("add"), 256, 0));
  EXPECT_EQ(blocks, threads / 256);
  EXPECT_OK(cuOccupancyMaxPotentialBlockSize(&grid_size, &block_size, kernel("narrow"), nullptr, 0, 0));
  EXPECT_EQ(block_size, 64);
}

TEST_F(Driver, SetsAndCopiesRectangles) {
  CUdeviceptr rows = 0;
  size_t pitch = 0;
  ASSERT_OK(cuMemAllocPitch(&rows, &pitch, 8, 3, 4));
  EXPECT_OK(cuMemsetD2D32(rows, pitch, 0x00020001, 2, 3));
  EXPECT_OK(cuMemsetD16(rows + 2 * pitch + 4, 9, 1));
  EXPECT_EQ(cuMemsetD32(rows + 2, 0, 1), CUDA_ERROR_INVALID_VALUE);

  std::array<uint16_t, 4> corner{};
  const CUDA_MEMCPY2D copy{.srcXInBytes = 2,
                           .srcY = 1,
                           .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .srcDevice = rows,
                           .srcPitch = pitch,
                           .dstMemoryType = CU_MEMORYTYPE_HOST,
                           .dstHost = corner.data(),
                           .dstPitch = 4,
                           .WidthInBytes = 4,
                           .Height = 2};
  EXPECT_OK(cuMemcpy2D(&copy));
  EXPECT_EQ(corner, (std::array<uint16_t, 4>{2, 1, 2, 9}));
}

TEST_F(Driver, DescribesPointers) {
  const CUdeviceptr start = address_of(device_ints(100));
  CUdeviceptr base = 0;
  size_t size = 0;
  EXPECT_OK(cuMemGetAddressRange(&base, &size, start + 40));
  EXPECT_EQ(base, start);
  EXPECT_EQ(size, 400);

  unsigned type = 0;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* place = &type;
  EXPECT_OK(cuPointerGetAttribute(place, attribute, start + 40));
  EXPECT_EQ(type, CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(cuPointerGetAttribute(place, attribute, address_of(&size)), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuPointerGetAttributes(1, &attribute, &place, address_of(&size)));
  EXPECT_EQ(type, 0);
}

} // namespace
