// Occupancy.

#include "device/occupancy.h"
#include "api/arguments.h"
#include "api/launch.h"
#include "driver_bodies.h"

namespace stuntgpu::api {

void driver::cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int block_size,
                                                         size_t shared_bytes) {
  out(blocks) = device::blocks_per_multiprocessor(*function_of(function), block_size, shared_bytes);
}

// The one flag matters only to cards that partition their global cache.
void driver::cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function, int block_size,
                                                                  size_t shared_bytes, unsigned flags) {
  require(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
  driver::cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, block_size, shared_bytes);
}

void driver::cuOccupancyMaxPotentialBlockSize(int* grid_size, int* block_size, CUfunction function,
                                              CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes, int limit) {
  const auto best = device::best_occupancy(*function_of(function), shared_bytes_for, shared_bytes, limit);
  out(grid_size) = best.grid_size;
  out(block_size) = best.block_size;
}

void driver::cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid_size, int* block_size, CUfunction function,
                                                       CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                                       int limit, unsigned flags) {
  require(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
  driver::cuOccupancyMaxPotentialBlockSize(grid_size, block_size, function, shared_bytes_for, shared_bytes, limit);
}

void driver::cuOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, CUfunction function, int blocks, int block_size) {
  out(bytes) = device::available_dynamic_shared_bytes(*function_of(function), blocks, block_size);
}

// As if any multiprocessors could form a cluster. On a card they must be neighbours, so it may hold a few less.
void driver::cuOccupancyMaxActiveClusters(int* clusters, CUfunction handle, const CUlaunchConfig* config) {
  const auto function = function_of(handle);
  const unsigned sm_count = function->context().sm_count();
  const device::LaunchShape shape = device::checked_shape(*function, request_for(config).shape, sm_count);
  const int per_sm = device::blocks_per_multiprocessor(*function, int(shape.block.count()), shape.dynamic_shared_bytes);
  out(clusters) = int(sm_count / shape.cluster.value_or(Dim3{1, 1, 1}).count()) * per_sm;
}

void driver::cuOccupancyMaxPotentialClusterSize(int* size, CUfunction handle, const CUlaunchConfig* config) {
  const auto function = function_of(handle);
  const device::LaunchShape shape = request_for(config).shape;
  const bool fits =
      device::blocks_per_multiprocessor(*function, int(shape.block.count()), shape.dynamic_shared_bytes) > 0;
  const auto required = function->required_cluster();
  out(size) = !fits ? 0 : int(required ? required->count() : function->most_cluster_blocks());
}

} // namespace stuntgpu::api
