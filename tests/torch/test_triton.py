import pytest
import stuntgpu
import torch
import triton
import triton.language as tl
from torch.testing import assert_close


@triton.jit
def multiply(left, right, product, side: tl.constexpr):
    places = tl.arange(0, side)[:, None] * side + tl.arange(0, side)
    tl.store(product + places, tl.dot(tl.load(left + places), tl.load(right + places)))


@triton.jit
def collide(place):
    tl.store(place, tl.program_id(0))


def test_a_product_on_tensor_cores():
    left, right = torch.randint(-4, 5, (2, 32, 32)).half()
    product = torch.empty(32, 32, device="cuda")
    multiply[1,](left.cuda(), right.cuda(), product, 32)
    assert torch.equal(product.cpu(), left.float() @ right.float())


def test_torch_compile():
    def function(values):
        return (values.sin() * 2).softmax(1).cumsum(0)

    values = torch.randn(20, 70)
    assert_close(torch.compile(function)(values.cuda()).cpu(), function(values))


@pytest.mark.stuntgpu(check=True)
def test_a_finding_has_the_line_of_the_python_kernel():
    collide[2,](torch.empty(1, dtype=torch.int32, device="cuda"))
    torch.cuda.synchronize()
    findings = stuntgpu.take_findings()
    assert "test_triton.py:17" in findings
    assert "tl.store(place, tl.program_id(0))" in findings
