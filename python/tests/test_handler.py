from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import WithServer

import tracedock

JOB = """
import torch, tracedock
with torch.profiler.profile(on_trace_ready=tracedock.TraceHandler({arguments})) as profiler:
    profiler.step()
print("trained")
"""


class Handler(WithServer):
    def job(self, name: str, arguments: str, running: list[int]) -> str:
        """Runs some ranks of a job of two, and returns what they print."""

        def rank(number: int) -> str:
            code = JOB.format(arguments=arguments)
            return self.python(code, RANK=str(number), WORLD_SIZE="2", JOB_STORE=f"store-{name}")

        with ThreadPoolExecutor() as pool:
            output = "".join(pool.map(rank, running))
        self.assertEqual(output.count("trained"), len(running))
        return output

    def test_each_job_becomes_one_capture_of_all_its_ranks(self) -> None:
        self.job("first", "'traces'", [0, 1])
        output = self.job("second", f"'traces', {self.server!r}", [0, 1])

        capture = tracedock.open(output.partition("the capture is at ")[2].split()[0])
        self.assertEqual(capture.query("SELECT DISTINCT rank FROM step ORDER BY 1").rows, [[0], [1]])
        traces = [sorted(trace.name for trace in folder.iterdir()) for folder in Path("traces").iterdir()]
        self.assertEqual(traces, [["rank-0.json", "rank-1.json"]] * 2)

    def test_a_rank_that_never_comes_is_named_unless_it_does_not_record(self) -> None:
        self.assertIn("has no trace of the ranks [1]", self.job("dead", "'dead', wait_seconds=0.1", [0]))
        self.assertNotIn("has no trace", self.job("alone", "'alone', ranks=[1]", [0, 1]))
        self.assertEqual([trace.name for trace in Path("alone").glob("*/*")], ["rank-1.json"])

    def test_a_failure_is_logged_and_the_training_goes_on(self) -> None:
        self.assertIn("the trace was not saved", self.job("unwritable", "'trace.json/traces'", [0]))
        refused = self.job("refused", f"'refused', '{self.server}/nowhere', ranks=[0]", [0])
        self.assertIn("was not uploaded", refused)
        self.assertEqual(len(list(Path("refused").glob("*/rank-0.json"))), 1)
