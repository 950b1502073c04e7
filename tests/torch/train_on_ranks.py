"""For torchrun. Prints the losses, averaged over the ranks."""

import json
import os
import sys

import torch
from models import Transformer, training
from torch import distributed
from torch.distributed import fsdp

WRAPPERS = {
    "ddp": torch.nn.parallel.DistributedDataParallel,
    "fsdp": fsdp.FullyShardedDataParallel,
    "fsdp2": fsdp.fully_shard,
}

rank = int(os.environ["RANK"])
torch.cuda.set_device(rank)
distributed.init_process_group("nccl")
steps = training(Transformer, "cuda", WRAPPERS[sys.argv[1]], rank, distributed.get_world_size())
losses = torch.tensor(list(steps), device="cuda")
distributed.all_reduce(losses, distributed.ReduceOp.AVG)
if rank == 0:
    print(json.dumps(losses.tolist()))
distributed.destroy_process_group()
