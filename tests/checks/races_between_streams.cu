#include "pairs.h"

constexpr size_t bytes = 32 * sizeof(int);

PAIR(kernels_in_two_streams, "data-race") {
  int *values = zeros(32), *out = zeros(32);
  const Stream first, second;
  launch({1, 32}, first, [=] __device__(int t) {
    values[t] = t; // <-
  });
  if (mended) second.wait_for(first);
  launch({1, 32}, second, [=] __device__(int t) {
    out[t] = values[t]; // <-
  });
}

PAIR(event_recorded_too_early, "data-race") {
  int *values = zeros(32), *out = zeros(32);
  const Stream first, second;
  if (!mended) second.wait_for(first);
  launch({1, 32}, first, [=] __device__(int t) {
    values[t] = t; // <-
  });
  if (mended) second.wait_for(first);
  launch({1, 32}, second, [=] __device__(int t) {
    out[t] = values[t]; // <-
  });
}

PAIR(wrong_stream_awaited, "data-race") {
  int *values = zeros(32), *out = zeros(32);
  const Stream first, second;
  launch({1, 32}, first, [=] __device__(int t) {
    out[t] = values[t]; // <-
  });
  cudaStreamSynchronize(mended ? first : second);
  launch({1, 32}, second, [=] __device__(int t) {
    values[t] = t; // <-
  });
}

PAIR(sleep_in_place_of_a_query, "data-race") {
  int *values = zeros(32), *out = zeros(32);
  const Stream first, second;
  launch({1, 32}, first, [=] __device__(int t) {
    values[t] = t; // <-
  });
  const timespec pause{0, 50'000'000};
  if (!mended) nanosleep(&pause, nullptr);
  while (mended && cudaStreamQuery(first) == cudaErrorNotReady) continue;
  launch({1, 32}, second, [=] __device__(int t) {
    out[t] = values[t]; // <-
  });
}

PAIR(upload_in_another_stream, "data-race") {
  int *values = zeros(32), *out = zeros(32);
  const Stream copying, computing;
  const std::vector<int> input(32, 1);
  cudaMemcpyAsync(values, input.data(), bytes, cudaMemcpyHostToDevice, mended ? computing : copying); // <-
  launch({1, 32}, computing, [=] __device__(int t) {
    out[t] = values[t]; // <-
  });
}

PAIR(default_stream_does_not_wait, "data-race") {
  int* values = zeros(32);
  const Stream stream(mended ? cudaStreamDefault : cudaStreamNonBlocking);
  launch({1, 32}, stream, [=] __device__(int t) {
    values[t] = t + 1; // <-
  });
  int results[32];
  cudaMemcpy(results, values, bytes, cudaMemcpyDeviceToHost); // <-
}

PAIR(memset_is_asynchronous, "data-race") {
  int* values = zeros(32);
  const Stream stream;
  cudaMemset(values, 1, bytes); // <-
  if (mended) cudaDeviceSynchronize();
  launch({1, 32}, stream, [=] __device__(int t) {
    values[t] += t; // <-
  });
}

PAIR(overlapping_memsets, "data-race") {
  int* values = zeros(64);
  const Stream first, second;
  cudaMemsetAsync(values, 1, bytes, first);                    // <-
  cudaMemsetAsync(values + 31, mended ? 1 : 2, bytes, second); // <-
}

PAIR(one_staging_buffer_for_two_streams, "data-race") {
  int *values = zeros(64), *staging;
  cudaMallocHost(&staging, 2 * bytes);
  const Stream first, second;
  cudaMemcpyAsync(staging, values, bytes, cudaMemcpyDeviceToHost, first);                           // <-
  cudaMemcpyAsync(values + 32, staging + (mended ? 32 : 0), bytes, cudaMemcpyHostToDevice, second); // <-
  cudaFreeHost(staging);
}

PAIR(edge_missing_from_a_graph, "data-race") {
  int *values = zeros(32), *out = zeros(32);
  const Stream origin, branch;
  cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal);
  if (!mended) branch.wait_for(origin);
  launch({1, 32}, origin, [=] __device__(int t) {
    values[t] = t; // <-
  });
  if (mended) branch.wait_for(origin);
  launch({1, 32}, branch, [=] __device__(int t) {
    out[t] = values[t]; // <-
  });
  origin.wait_for(branch);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  REQUIRE_SUCCESS(cudaStreamEndCapture(origin, &graph));
  REQUIRE_SUCCESS(cudaGraphInstantiate(&executable, graph));
  for (int round = 0; round < 2; ++round) cudaGraphLaunch(executable, origin);
  cudaMemsetAsync(out, 1, bytes, origin);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

// The launch behind the one that has seen the flag follows the writer too.
PAIR(flag_between_launches, "data-race") {
  int *value = zeros(2), *flag = zeros(1);
  const Stream writing, reading;
  launch({1, 1}, writing, [=] __device__(int) {
    value[0] = 7; // <-
    if (mended) __threadfence();
    atomicExch(flag, 1);
  });
  launch({1, 1}, reading, [=] __device__(int) {
    while (!atomicAdd(flag, 0)) continue;
    __threadfence();
  });
  launch({1, 1}, reading, [=] __device__(int) {
    value[1] = value[0]; // <-
  });
}
