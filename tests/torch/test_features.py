import pytest
import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.testing import assert_close


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(1)


def assert_as_on_cpu(function, *inputs, dtype=torch.float32, tolerance=1e-4):
    """Compares the result and the gradients."""
    outcomes = []
    for device, working_type in [("cpu", torch.float32), ("cuda", dtype)]:
        leaves = [each.to(dtype).to(device, working_type).detach().requires_grad_() for each in inputs]
        result = function(*leaves)
        outcomes.append([result, *torch.autograd.grad(result.square().sum(), leaves)])
    for expected, actual in zip(*outcomes, strict=True):
        assert_close(actual.float().cpu(), expected, rtol=0, atol=tolerance * expected.abs().max().item())


@pytest.mark.parametrize("groups", [1, 4])
def test_convolutions(groups):
    torch.backends.cudnn.enabled = True
    images, filters = torch.randn(2, 4, 9, 9), torch.randn(8, 4 // groups, 3, 3)
    assert_as_on_cpu(lambda *both: functional.conv2d(*both, stride=2, groups=groups), images, filters)


@pytest.mark.parametrize(
    ("backend", "dtype", "tolerance"),
    [
        (SDPBackend.MATH, torch.float32, 1e-4),
        (SDPBackend.EFFICIENT_ATTENTION, torch.float32, 1e-4),
        (SDPBackend.EFFICIENT_ATTENTION, torch.float16, 1e-2),
        (SDPBackend.FLASH_ATTENTION, torch.bfloat16, 5e-2),
    ],
)
def test_attention(backend, dtype, tolerance):
    def attend(query, key, value):
        with sdpa_kernel(backend if query.is_cuda else SDPBackend.MATH):
            return functional.scaled_dot_product_attention(query, key, value, is_causal=True)

    assert_as_on_cpu(attend, *torch.randn(3, 1, 2, 40, 32), dtype=dtype, tolerance=tolerance)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_mixed_precision_with_a_fused_optimiser(dtype):
    model = torch.nn.Linear(8, 1).cuda()
    optimiser, scaler = torch.optim.Adam(model.parameters(), lr=0.1, fused=True), torch.amp.GradScaler()
    inputs = torch.randn(64, 8, device="cuda")
    for _ in range(80):
        with torch.autocast("cuda", dtype):
            outputs = model(inputs)
            loss = functional.mse_loss(outputs, inputs[:, :1])
        optimiser.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimiser)
        scaler.update()
    assert outputs.dtype == dtype
    assert loss.item() < 0.01


def test_random_numbers_repeat_by_seed():
    first = torch.randn(100_000, device="cuda")
    torch.manual_seed(1)
    assert torch.equal(torch.randn(100_000, device="cuda"), first)
    assert (first.mean().item(), first.std().item()) == pytest.approx((0, 1), abs=0.02)
    assert torch.randperm(999, device="cuda").sort().values.tolist() == list(range(999))


def test_streams_and_devices():
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        values = torch.arange(100_000).pin_memory().cuda(non_blocking=True) * 2
    torch.cuda.current_stream().wait_stream(side)
    assert values.to("cuda:1").sum().item() == 99_999 * 100_000


def test_a_graph():
    matrix, graph = torch.eye(8, device="cuda"), torch.cuda.CUDAGraph()
    torch.mm(matrix, matrix)
    with torch.cuda.graph(graph):
        result = torch.mm(matrix, matrix) + torch.rand(8, device="cuda")
    matrix *= 3
    graph.replay()
    first = result.clone()
    graph.replay()
    assert torch.equal(result.floor().cpu(), 9 * torch.eye(8))
    assert not torch.equal(result, first)


@pytest.mark.stuntgpu(memory="256MiB")
@pytest.mark.parametrize("expandable", [False, True])
def test_running_out_of_memory(expandable):
    torch._C._accelerator_setAllocatorSettings(f"expandable_segments:{expandable}")
    held = torch.ones(150 << 20, dtype=torch.uint8, device="cuda")
    assert torch.cuda.memory_snapshot()[0]["is_expandable"] == expandable
    with pytest.raises(torch.OutOfMemoryError):
        torch.empty_like(held)
    del held
    assert torch.ones(200 << 20, dtype=torch.uint8, device="cuda")[-1].item() == 1
