// The manual wants a box's address aligned to 16 bytes.
// nvcc: -arch=compute_90 -code=compute_90 -lineinfo
// gpu: h100
// unchecked: its fault is on purpose
// stderr unaligned: not aligned to 16 bytes
#include "harness.h"

#include <cudaTypedefs.h>

__global__ void store_box_at(const __grid_constant__ CUtensorMap map, int x) {
  __shared__ alignas(128) int box[4];
  const auto source = unsigned(__cvta_generic_to_shared(box));
  asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%2];" ::"l"(&map), "r"(x),
               "r"(source));
}

int main() {
  DeviceArray<int> row(16);
  void* encode = nullptr;
  REQUIRE_SUCCESS(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault));
  const cuuint64_t extent = 16, no_stride = 0;
  const cuuint32_t side = 4, step = 1;
  CUtensorMap map;
  reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, row.data(), &extent, &no_stride, &side, &step,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  store_box_at<<<1, 1>>>(map, 4);
  wait_for_kernel("an aligned box");
  store_box_at<<<1, 1>>>(map, 5);
  expect_equal("an unaligned box", cudaDeviceSynchronize(), cudaErrorIllegalInstruction);
  return exit_status();
}
