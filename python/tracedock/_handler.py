"""Gathers the traces that torch.profiler records on a job's ranks into one capture.

No rank waits for another while it trains, and no collective is called, so a rank that is slow, dead or not
profiled cannot hang the job. The ranks only agree on a folder's name, through the job's key-value store.
"""

from __future__ import annotations

import logging
import os
import secrets
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from ._capture import Capture, FileCapture
from ._program import StrPath
from ._upload import upload

POLL_SECONDS = 0.2

logger = logging.getLogger("tracedock")
# How many recordings of this process have ended at each step. Each new profiler counts its steps from 0.
recordings: Counter[int] = Counter()


class Profiler(Protocol):
    step_num: int

    def export_chrome_trace(self, path: str) -> object: ...


def place_in_job(step: int) -> tuple[int, int, str]:
    """This process's rank, the number of ranks, and the recording's name, which all ranks share."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-step-{step}-{secrets.token_hex(2)}"
    distributed = sys.modules.get("torch.distributed")
    if distributed is None or not distributed.is_available() or not distributed.is_initialized():
        return 0, 1, name
    recordings[step] += 1
    store = distributed.distributed_c10d._get_default_store()
    # The first rank to come sets the name, and the others read it.
    agreed = store.compare_set(f"tracedock/{step}/{recordings[step]}", "", name)
    return distributed.get_rank(), distributed.get_world_size(), agreed.decode()


def trace_name(rank: int) -> str:
    return f"rank-{rank}.json"


class TraceHandler:
    """For `torch.profiler.profile(on_trace_ready=…)`. It logs its failures, and never raises them.

    Each recording becomes a folder in `folder`, which all ranks must share, with a trace for each rank. The
    lowest rank waits for the others in a thread, for `wait_seconds` at most. With a `server`, or
    TRACEDOCK_SERVER, it then uploads the folder, for `upload_seconds` at most. `ranks` are those that record,
    by default all.
    """

    def __init__(
        self,
        folder: StrPath = "traces",
        server: str | None = None,
        *,
        project: str | None = None,
        labels: Mapping[str, object] | None = None,
        ranks: int | Iterable[int] | None = None,
        wait_seconds: float = 120,
        upload_seconds: float = 600,
    ) -> None:
        self._folder = FileCapture(folder or ".").path
        self._server = server or os.environ.get("TRACEDOCK_SERVER")
        self._project = project
        self._labels = dict(labels or {})
        self._ranks = None if ranks is None else sorted([ranks] if isinstance(ranks, int) else ranks)
        self._wait_seconds = wait_seconds
        self._upload_seconds = upload_seconds
        self._threads: list[threading.Thread] = []
        self._captures: dict[int, Capture] = {}

    def __call__(self, profiler: Profiler) -> None:
        try:
            self._save(profiler)
        except Exception as error:
            logger.warning("tracedock: the trace was not saved in %s: %s", self._folder, error)

    def wait(self) -> list[Capture]:
        """The captures so far, in the order of their recording. Only the lowest rank has any."""
        for thread in self._threads:
            thread.join()
        return [capture for _, capture in sorted(self._captures.items())]

    def _save(self, profiler: Profiler) -> None:
        rank, world_size, name = place_in_job(profiler.step_num)
        ranks = [own for own in range(world_size) if self._ranks is None or own in self._ranks]
        if rank not in ranks:
            return
        folder = self._folder / name
        folder.mkdir(parents=True, exist_ok=True)
        # Outside the capture until it is whole.
        unfinished = self._folder / f".{name}-{trace_name(rank)}"
        try:
            profiler.export_chrome_trace(str(unfinished))
            unfinished.replace(folder / trace_name(rank))
        finally:
            unfinished.unlink(missing_ok=True)
        if rank == ranks[0]:
            # No daemon, so that the process lives until the capture is complete.
            arguments = (len(self._threads), folder, ranks)
            thread = threading.Thread(target=self._gather, args=arguments, name="tracedock", daemon=False)
            thread.start()
            self._threads.append(thread)

    def _missing(self, folder: Path, ranks: Sequence[int]) -> list[int]:
        deadline = time.monotonic() + self._wait_seconds
        while True:
            # A listing, since NFS remembers for a while that a name was absent.
            present = {path.name for path in folder.iterdir()}
            missing = [rank for rank in ranks if trace_name(rank) not in present]
            if not missing or time.monotonic() >= deadline:
                return missing
            time.sleep(POLL_SECONDS)

    def _gather(self, number: int, folder: Path, ranks: Sequence[int]) -> None:
        try:
            missing = self._missing(folder, ranks)
            if missing:
                logger.warning(
                    "tracedock: after %g s, %s has no trace of the ranks %s. All ranks must share that "
                    "folder. If only some record, name them in ranks=.",
                    self._wait_seconds,
                    folder,
                    missing,
                )
            self._captures[number] = FileCapture(folder)
            place = str(folder)
            if self._server:
                self._captures[number] = uploaded = upload(
                    folder,
                    self._server,
                    name=folder.name,
                    project=self._project,
                    labels=self._labels,
                    timeout=self._upload_seconds,
                )
                place = uploaded.url
            print(f"tracedock: the capture is at {place}", file=sys.stderr, flush=True)
        except Exception as error:
            logger.warning("tracedock: %s was not uploaded: %s", folder, error)
