#include "pairs.h"

#include <cuda/atomic>

PAIR(one_past_the_end, "out-of-bounds") {
  int* values = zeros(100);
  launch({1, 128}, [=] __device__(int t) {
    if (mended ? t < 100 : t <= 100) values[t] = t; // <-
  });
}

PAIR(one_before_the_start, "out-of-bounds") {
  int *in = zeros(64), *out = zeros(64);
  launch({1, 64}, [=] __device__(int t) {
    out[t] = in[mended ? max(t - 1, 0) : t - 1]; // <-
  });
}

PAIR(one_byte_too_far, "out-of-bounds") {
  char* text = zeros<char>(mended ? 8 : 7);
  launch({1, 8}, [=] __device__(int t) {
    text[t] = 'a'; // <-
  });
}

PAIR(vector_over_the_end, "out-of-bounds") {
  float *in = zeros<float>(mended ? 12 : 10), *out = zeros<float>(3);
  launch({1, 3}, [=] __device__(int t) {
    const float4 v = reinterpret_cast<float4*>(in)[t]; // <-
    out[t] = v.x + v.y + v.z + v.w;
  });
}

PAIR(atomic_past_the_bins, "out-of-bounds") {
  int* bins = zeros(10);
  launch({1, 101}, [=] __device__(int t) {
    atomicAdd(&bins[mended ? min(t / 10, 9) : t / 10], 1); // <-
  });
}

PAIR(host_pointer, "out-of-bounds") {
  static int on_host[4];
  int* values = mended ? zeros(4) : on_host;
  launch({1, 4}, [=] __device__(int t) {
    values[t] = 1; // <-
  });
}

PAIR(past_managed_memory, "out-of-bounds") {
  int* values;
  cudaMallocManaged(&values, mended ? 32 * sizeof(int) : 32);
  launch({1, 32}, [=] __device__(int t) {
    values[t] = t; // <-
  });
  cudaFree(values);
}

__constant__ int weights[5] = {1, 2, 3, 4, 5};

PAIR(past_constant_memory, "out-of-bounds") {
  int* out = zeros(6);
  launch({1, mended ? 5 : 6}, [=] __device__(int t) {
    out[t] = weights[t]; // <-
  });
}

__device__ int table[7];

PAIR(past_a_variable, "out-of-bounds") {
  launch({1, mended ? 7 : 8}, [=] __device__(int t) {
    table[t] = t; // <-
  });
}

PAIR(from_one_shared_array_into_the_next, "out-of-bounds") {
  int* out = zeros(32);
  launch({1, 32}, [=] __device__(int t) {
    __shared__ int first[32], second[32];
    first[t] = t;
    second[t] = -t;
    __syncthreads();
    out[t] = first[mended ? (t + 1) % 32 : t + 1] * second[31 - t]; // <-
  });
}

PAIR(before_shared_memory, "out-of-bounds") {
  int* out = zeros(32);
  launch({1, 32}, [=] __device__(int t) {
    __shared__ int row[32];
    row[t] = t;
    __syncthreads();
    if (t > 0 || !mended) out[t] = row[t - 1]; // <-
  });
}

PAIR(dynamic_shared_size_in_elements, "out-of-bounds") {
  launch({1, 16, mended ? 16 * sizeof(int) : 16}, [=] __device__(int t) {
    extern __shared__ int dynamic[];
    dynamic[t] = t; // <-
  });
}

PAIR(past_a_local_array, "out-of-bounds") {
  int* out = zeros(6);
  launch({1, mended ? 5 : 6}, [=] __device__(int t) {
    volatile int squares[5];
    for (int n = 0; n < 5; ++n) squares[n] = n * n;
    out[t] = squares[t]; // <-
  });
}

PAIR(past_the_heap, "out-of-bounds") {
  launch({1, 2}, [=] __device__(int t) {
    auto* values = static_cast<volatile int*>(malloc(16));
    values[mended ? 2 + t : 3 + t] = 1; // <-
    free(const_cast<int*>(values));
  });
}

PAIR(copy_too_long, "out-of-bounds") {
  const int input[9] = {};
  cudaMemcpy(zeros(mended ? 9 : 8), input, sizeof input, cudaMemcpyHostToDevice); // <-
}

// The mended twin's atomics touch the whole of the last word.
PAIR(narrow_atomics, "out-of-bounds") {
  char* visited = zeros<char>(30);
  launch({1, 30}, [=] __device__(int t) {
    if (t % 2) cuda::atomic_ref<char, cuda::thread_scope_device>(visited[t]).exchange(1);
    if (t % 2 == 0) visited[mended ? t : t + 2] = 1; // <-
  });
}

PAIR(misaligned_cast, "misaligned") {
  char* bytes = zeros<char>(64);
  launch({1, 1}, [=] __device__(int t) {
    *reinterpret_cast<int*>(bytes + t + (mended ? 4 : 2)) = 1; // <-
  });
}

PAIR(use_after_free, "use-after-free") {
  int *values, *next;
  cudaMalloc(&values, 128);
  if (!mended) cudaFree(values);
  cudaMalloc(&next, 128);
  launch({1, 32}, [=] __device__(int t) {
    values[t] = t; // <-
  });
  if (mended) cudaFree(values);
  cudaFree(next);
}

PAIR(use_after_free_on_the_heap, "use-after-free") {
  launch({1, 1}, [=] __device__(int) {
    auto* first = static_cast<volatile int*>(malloc(16));
    free(const_cast<int*>(first));
    auto* second = static_cast<volatile int*>(malloc(16));
    *(mended ? second : first) = 1; // <-
    free(const_cast<int*>(second));
  });
}

PAIR(use_behind_a_stream_ordered_free, "use-after-free") {
  const Stream stream;
  int* values;
  cudaMallocAsync(&values, 128, stream);
  if (!mended) cudaFreeAsync(values, stream);
  launch({1, 32}, stream, [=] __device__(int t) {
    values[t] = t; // <-
  });
  if (mended) cudaFreeAsync(values, stream);
}

PAIR(free_in_another_stream, "use-after-free") {
  const Stream owner, user;
  int* values;
  cudaMallocAsync(&values, 128, owner);
  user.wait_for(owner);
  launch({1, 32}, user, [=] __device__(int t) {
    values[t] = t; // <-
  });
  if (mended) owner.wait_for(user);
  cudaFreeAsync(values, owner);
}

PAIR(use_before_another_stream_allocates, "use-before-allocation") {
  const Stream owner, user;
  int* values;
  cudaMallocAsync(&values, 128, owner);
  if (mended) user.wait_for(owner);
  launch({1, 32}, user, [=] __device__(int t) {
    values[t] = t; // <-
  });
  cudaFreeAsync(values, user);
}

// options: --count 2
PAIR(another_devices_memory, "bad-access") {
  int* values = zeros(1);
  cudaSetDevice(1);
  if (mended) cudaDeviceEnablePeerAccess(0, 0);
  launch({1, 1}, [=] __device__(int) {
    *values = 1; // <-
  });
}
