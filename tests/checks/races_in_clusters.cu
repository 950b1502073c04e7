// nvcc: -arch=sm_90
// options: --gpu h100
#include "pairs.h"

#include <cooperative_groups.h>
#include <cuda/barrier>

template <class Body>
__global__ void __cluster_dims__(2) run_in_clusters(Body body) {
  body(int(threadIdx.x));
}

PAIR(neighbours_shared_memory, "data-race") {
  int* out = zeros(128);
  run_in_clusters<<<4, 32>>>([=] __device__(int t) {
    __shared__ int row[32];
    const auto cluster = cooperative_groups::this_cluster();
    cluster.sync();
    row[t] = t; // <-
    mended ? cluster.sync() : __syncthreads();
    out[thread_in_grid()] = cluster.map_shared_rank(row, cluster.block_rank() ^ 1)[t]; // <-
    cluster.sync();
  });
}

PAIR(bulk_copy_not_awaited, "data-race") {
  int *in = zeros(64), *out = zeros(64);
  launch({1, 64}, [=] __device__(int t) {
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ alignas(16) int row[64];
    if (t == 0) init(&barrier, 64);
    __syncthreads();
    if (t == 0) cuda::memcpy_async(row, in, cuda::aligned_size_t<16>(sizeof row), barrier); // <-
    if (mended) barrier.arrive_and_wait();
    out[t] = row[t]; // <-
  });
}
