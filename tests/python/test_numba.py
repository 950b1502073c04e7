"""numba-cuda and cuda-bindings as PyPI ships them."""

import numpy
from cuda.bindings import runtime
from numba import cuda


@cuda.jit
def sum_by_blocks(values, total):
    partial = cuda.shared.array(1, numpy.int32)
    if cuda.threadIdx.x == 0:
        partial[0] = 0
    cuda.syncthreads()
    cuda.atomic.add(partial, 0, values[cuda.grid(1)])
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        cuda.atomic.add(total, 0, partial[0])


def test_a_kernel():
    total = cuda.to_device(numpy.zeros(1, "int32"))
    sum_by_blocks[256, 64](cuda.to_device(numpy.arange(256 * 64, dtype="int32")), total)
    assert total.copy_to_host()[0] == sum(range(256 * 64))


def test_the_runtime_inside_cuda_bindings(stuntgpu_counts):
    status, pointer = runtime.cudaMalloc(100)
    assert (status, stuntgpu_counts().bytes_live) == (runtime.cudaError_t.cudaSuccess, 100)
    assert runtime.cudaFree(pointer) == (runtime.cudaError_t.cudaSuccess,)
