#include "pairs.h"

// In the mended twin those threads return, and are not waited for.
PAIR(barrier_under_a_bounds_check, "divergent-barrier") {
  int* out = zeros(64);
  launch({1, 64}, [=] __device__(int t) {
    if (mended && t >= 40) return;
    if (t < 40) __syncthreads(); // <-
    atomicAdd(out, t);           // <-
  });
}

// In the mended twin the compiler merges the two stores.
PAIR(early_return_with_a_result, "divergent-barrier") {
  int* out = zeros(64);
  launch({1, 64}, [=] __device__(int t) {
    __shared__ int row[64];
    int* const result = out + t;
    if (t >= 40) {
      if (!mended) __syncthreads(); // <-
      *result = 0;
      return;
    }
    row[t] = t;
    __syncthreads(); // <-
    *result = row[39 - t];
  });
}

PAIR(barrier_on_both_sides, "divergent-barrier") {
  int* out = zeros(64);
  launch({1, 64}, [=] __device__(int t) {
    if (mended ? blockIdx.x % 2 : t % 2) {
      out[t] = 1;
      __syncthreads(); // <-
      atomicAdd(&out[t], 1);
    } else {
      __syncthreads(); // <-
    }
  });
}

PAIR(one_warp_has_a_barrier_more, "divergent-barrier") {
  int* out = zeros(64);
  launch({1, 64}, [=] __device__(int t) {
    if (mended || t < 32) __syncthreads(); // <-
    out[t] = t;
    __syncthreads(); // <-
  });
}

PAIR(uneven_loop, "divergent-barrier") {
  int* out = zeros(64);
  launch({1, 64}, [=] __device__(int t) {
    int sum = 0;
    for (int i = mended ? 0 : t; i < out[t] + 100; i += 64) {
      sum += i;
      __syncthreads(); // <-
    }
    out[t] = sum; // <-
  });
}

PAIR(lane_outside_its_mask, "bad-mask") {
  launch({1, 32}, [=] __device__(int t) {
    if (mended ? t < 16 : t <= 16) __syncwarp(0xffff); // <-
  });
}

PAIR(shuffle_with_a_narrow_mask, "bad-mask") {
  int* out = zeros(32);
  launch({1, 32}, [=] __device__(int t) {
    out[t] = __shfl_sync(mended ? all_lanes : 0xff, t, 0); // <-
  });
}

PAIR(mask_names_lanes_at_a_barrier, "deadlock") {
  int* out = zeros(32);
  launch({1, 32}, [=] __device__(int t) {
    if (t < 16) out[t] = __ballot_sync(mended ? 0xffff : all_lanes, t % 2); // <-
    __syncthreads();                                                        // <-
  });
}

PAIR(barrier_counts_too_many, "deadlock") {
  launch({1, 64}, [=] __device__(int) {
    asm volatile("bar.sync 1, %0;" ::"n"(mended ? 64 : 96)); // <-
  });
}
