"""As much of PyTorch as the handler and its example use. A rank's trace is a file that the test provides.

The variables RANK and WORLD_SIZE make the process a rank of a job, whose store is the folder JOB_STORE.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any


class Profiler:
    step_num = 0

    def step(self) -> None:
        self.step_num += 1

    def export_chrome_trace(self, path: str) -> None:
        shutil.copy(f"recorded/{os.environ.get('RANK', '0')}.json", path)


@contextlib.contextmanager
def profile(on_trace_ready: Callable[[Profiler], None], **_: object) -> Iterator[Profiler]:
    profiler = Profiler()
    yield profiler
    on_trace_ready(profiler)


def compare_set(key: str, _expected: str, value: str) -> bytes:
    entry = Path(os.environ["JOB_STORE"], key)
    entry.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        entry.symlink_to(value)
    return bytes(entry.readlink())


def install() -> None:
    store = SimpleNamespace(compare_set=compare_set)
    modules: dict[str, Any] = {
        "torch": SimpleNamespace(profiler=SimpleNamespace(profile=profile, schedule=dict)),
        "torch.distributed": SimpleNamespace(
            is_available=lambda: True,
            is_initialized=lambda: "RANK" in os.environ,
            get_rank=lambda: int(os.environ["RANK"]),
            get_world_size=lambda: int(os.environ["WORLD_SIZE"]),
            distributed_c10d=SimpleNamespace(_get_default_store=lambda: store),
        ),
    }
    sys.modules.update(modules)
