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


def test_a_barrier_of_the_whole_grid():
    @cuda.jit
    def rotate(values):
        grid, own = cuda.cg.this_grid(), cuda.grid(1)
        for _ in range(3):
            value = values[(own + 100) % values.size]
            grid.sync()
            values[own] = value
            grid.sync()

    values = cuda.to_device(numpy.arange(256))
    rotate[4, 64](values)
    assert values.copy_to_host().tolist() == [(index + 300) % 256 for index in range(256)]


def test_debug_code_of_several_units():
    double = cuda.jit(lambda value: 2 * value, device=True, debug=True, opt=False)

    @cuda.jit(device=True, debug=True, opt=False)
    def triple(value):
        return double(value) + value

    @cuda.jit(debug=True, opt=False)
    def kernel(values):
        values[0] = triple(1) + double(2)

    values = cuda.to_device(numpy.zeros(1))
    kernel[1, 1](values)
    assert values[0] == 7
