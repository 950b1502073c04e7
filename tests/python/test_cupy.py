"""CuPy as PyPI ships it, against NumPy."""

import subprocess
import sys

import cupy
import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal

VALUES = numpy.random.default_rng(1).standard_normal((40, 53)).astype("float32")


def test_kernels_from_nvrtc():
    assert_allclose((cupy.asarray(VALUES) * 2 + 1).get(), VALUES * 2 + 1)


def test_prebuilt_kernels_whose_ptx_is_for_a_newer_card():
    values = cupy.asarray(VALUES.ravel())
    assert_array_equal(cupy.sort(values).get(), numpy.sort(VALUES.ravel()))
    assert float(values.max()) == VALUES.max()


def test_cublas_beside_numpys_own_blas():
    assert_allclose(cupy.dot(cupy.asarray(VALUES), cupy.asarray(VALUES.T)).get(), VALUES @ VALUES.T, atol=1e-4)


def test_an_exit_while_products_are_under_way():
    script = "import cupy; x = cupy.empty((1500, 1500), 'f'); cupy.random.RandomState(1); [x @ x for _ in range(20)]"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_cufft():
    assert_allclose(cupy.fft.rfft2(cupy.asarray(VALUES)).get(), numpy.fft.rfft2(VALUES), atol=1e-4)


def test_curand():
    values = cupy.random.RandomState(1).standard_normal(100_000).get()
    assert_allclose([values.mean(), values.std()], [0, 1], atol=0.02)


def test_an_allocation_fails_on_demand(stuntgpu_faults):
    stuntgpu_faults.fail("cudaMalloc", "cudaErrorMemoryAllocation", nth=None)
    with pytest.raises(cupy.cuda.memory.OutOfMemoryError):
        cupy.empty(1 << 26)


def test_launches_are_counted(stuntgpu_counts):
    cupy.negative(cupy.empty(8))
    assert stuntgpu_counts().launches == 1


@pytest.mark.stuntgpu("t4", count=2)
def test_a_marker_picks_the_cards():
    assert cupy.cuda.runtime.getDeviceCount() == 2
    assert cupy.cuda.Device(1).compute_capability == "75"
