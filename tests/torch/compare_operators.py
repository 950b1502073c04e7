"""Runs PyTorch's own samples of each operator in float32, on `cuda` and on `cpu`, and prints a line for each operator.

Usage: stuntgpu run --gpu rtx5090 -- python compare_operators.py [NAME...]
"""

import os
import random
import sys
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db

MOST_SAMPLES = 10


def compare(operator):
    """Samples are made on `cuda`, since some hold tensors that must stay on the host."""
    torch.manual_seed(1)
    samples = list(operator.sample_inputs("cuda", torch.float32))
    for sample in random.Random(1).sample(samples, min(len(samples), MOST_SAMPLES)):
        on_cpu = sample.transform(lambda value: value.cpu() if isinstance(value, torch.Tensor) else value)
        if "device" in on_cpu.kwargs:
            on_cpu.kwargs["device"] = "cpu"
        actual = sample.output_process_fn_grad(operator(sample.input, *sample.args, **sample.kwargs))
        expected = on_cpu.output_process_fn_grad(operator(on_cpu.input, *on_cpu.args, **on_cpu.kwargs))
        torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-3, equal_nan=True, check_device=False)


def is_comparable(operator):
    """PyTorch's own comparison of devices leaves out those whose results are random or undefined."""
    skips = [each for each in operator.decorators if getattr(each, "test_name", None) == "test_compare_cpu"]
    has_both = all(operator.supports_dtype(torch.float32, device) for device in ("cpu", "cuda"))
    return has_both and not skips


def run_all(operators):
    """A fault ruins the process's context, so the rest run in a new one."""
    for index, operator in enumerate(operators):
        try:
            compare(operator)
            print(operator.full_name, "agrees", flush=True)
        except Exception as error:
            print(operator.full_name, "FAILS", " ".join(str(error).split())[:200], flush=True)
            rest = [each.full_name for each in operators[index + 1 :]]
            if isinstance(error, torch.AcceleratorError) and rest:
                os.execv(sys.executable, [sys.executable, __file__, *rest])


warnings.simplefilter("ignore")
names = sys.argv[1:]
run_all([each for each in op_db if is_comparable(each) and (not names or each.full_name in names)])
