from pathlib import Path

import pytest
import stuntgpu
import torch
from torch.utils import cpp_extension


@pytest.mark.stuntgpu(check=True)
def test_an_extension_runs_and_its_race_has_a_line():
    cpp_extension.load("example", [str(Path(__file__).with_name("shift.cu"))], is_python_module=False)
    values = torch.arange(100.0, device="cuda")
    torch.ops.example.shift(values, 1)
    assert values.tolist() == [*range(1, 100), 99]
    assert stuntgpu.take_findings() == ""

    torch.ops.example.shift(values, 2)
    torch.cuda.synchronize()
    findings = stuntgpu.take_findings()
    assert "shift.cu:5" in findings
    assert "shift.cu:7" in findings
