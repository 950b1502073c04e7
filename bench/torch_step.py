"""Times a training step of tests/torch's two networks on `cuda` and on `cpu`, and the first operation after the import.

Usage: stuntgpu run --gpu rtx5090 -- python bench/torch_step.py
"""

import importlib
import itertools
import resource
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path


def median_step(steps: Iterator[float]) -> float:
    ends = [time.perf_counter() for _ in steps]
    return statistics.median(later - earlier for earlier, later in itertools.pairwise(ends[9:]))


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def main() -> None:
    start = time.perf_counter()
    torch = importlib.import_module("torch")
    imported = time.perf_counter() - start
    (torch.ones(4, device="cuda") + 1).cpu()
    print(f"import {imported:.2f} s, with a first operation {time.perf_counter() - start:.2f} s")

    sys.path.insert(0, str(Path(__file__).parent.parent / "tests/torch"))
    models = importlib.import_module("models")
    kinds = [models.Transformer, models.ConvNet]
    on_cpu = [median_step(models.training(kind, "cpu")) for kind in kinds]
    without_us = peak_megabytes()
    for kind, cpu in zip(kinds, on_cpu, strict=True):
        cuda = median_step(models.training(kind, "cuda"))
        print(f"{kind.__name__}: cuda {cuda * 1000:.1f} ms, cpu {cpu * 1000:.1f} ms, ratio {cuda / cpu:.1f}")
    print(f"peak memory {without_us} MB after the runs on cpu, {peak_megabytes()} MB after those on cuda")


if __name__ == "__main__":
    main()
