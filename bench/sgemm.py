"""Times a product of two 2048 x 2048 float matrices in our cuBLAS, through CuPy, and in NumPy's OpenBLAS, by turns.

Usage: stuntgpu run -- .deps/venv/bin/python bench/sgemm.py
"""

import importlib
import time
from collections.abc import Callable


def best_time(multiply: Callable[[], object]) -> float:
    time.sleep(0.3)  # OpenBLAS's threads spin for a while
    times = []
    for _ in range(3):
        start = time.perf_counter()
        multiply()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    numpy, cupy = map(importlib.import_module, ("numpy", "cupy"))
    factor = numpy.random.default_rng(1).random((2048, 2048), "float32")
    product = factor.copy()
    device_factor, device_product = cupy.asarray(factor), cupy.asarray(product)

    def ours() -> None:
        cupy.dot(device_factor, device_factor, out=device_product)
        cupy.cuda.Device().synchronize()

    rounds = [(best_time(ours), best_time(lambda: numpy.dot(factor, factor, out=product))) for _ in range(5)]
    cublas, openblas = (min(times) for times in zip(*rounds, strict=True))
    print(f"cuBLAS {cublas * 1000:.0f} ms, OpenBLAS {openblas * 1000:.0f} ms, ratio {cublas / openblas:.2f}")


if __name__ == "__main__":
    main()
