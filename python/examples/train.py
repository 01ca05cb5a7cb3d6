"""Profiles a small data-parallel job, and prints its summary: `torchrun --nproc-per-node 2 train.py`."""

import os

import torch
import torch.distributed as dist

import tracedock

gpus = torch.cuda.device_count()
device = torch.device("cuda", int(os.environ["LOCAL_RANK"]) % gpus) if gpus else torch.device("cpu")
# NCCL requires a GPU for each rank.
dist.init_process_group("nccl" if gpus >= int(os.environ["LOCAL_WORLD_SIZE"]) else "gloo")
if gpus:
    torch.cuda.set_device(device)

width = 4096 if gpus else 256
layers = torch.nn.Sequential(torch.nn.Linear(width, width), torch.nn.GELU(), torch.nn.Linear(width, width))
model = torch.nn.parallel.DistributedDataParallel(layers.to(device))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

handler = tracedock.TraceHandler("traces")
schedule = torch.profiler.schedule(wait=1, warmup=2, active=5, repeat=1)
with torch.profiler.profile(schedule=schedule, record_shapes=True, on_trace_ready=handler) as profiler:
    for _ in range(10):
        optimizer.zero_grad()
        model(torch.randn(2 * width, width, device=device)).square().mean().backward()
        optimizer.step()
        profiler.step()

for capture in handler.wait():
    print(capture.summary("text"))
dist.destroy_process_group()
