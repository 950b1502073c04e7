import json
import subprocess
import sys
from pathlib import Path

import pytest
from models import ConvNet, Transformer, training


def losses_on_cpu(kind):
    return pytest.approx(list(training(kind, "cpu")), rel=1e-3)


@pytest.mark.parametrize("kind", [Transformer, ConvNet])
def test_the_losses_are_the_cpus(kind):
    assert list(training(kind, "cuda")) == losses_on_cpu(kind)


@pytest.mark.parametrize("wrapper", ["ddp", "fsdp", "fsdp2"])
def test_on_two_ranks(wrapper):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    script = Path(__file__).with_name("train_on_ranks.py")
    output = subprocess.run([*torchrun, script, wrapper], stdout=subprocess.PIPE, check=True, timeout=600).stdout
    assert json.loads(output.splitlines()[-1]) == losses_on_cpu(Transformer)
