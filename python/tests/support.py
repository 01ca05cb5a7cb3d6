"""A folder of synthetic captures and a server, for the tests of the installed wheel.

CAPTURES names what the example `synthetic` wrote, and PANDAS a folder from which pandas can be imported.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

CAPTURES = Path(os.environ["CAPTURES"])
TESTS = Path(__file__).resolve().parent
NAMES = {"trace.json": "slow.json", "main.json": "before.json", "branch.json": "after.json"}


class WithServer(unittest.TestCase):
    server: str

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.mkdtemp()
        cls.addClassCleanup(shutil.rmtree, folder)
        cls.addClassCleanup(os.chdir, Path.cwd())
        os.chdir(folder)
        os.environ["TRACEDOCK_CACHE"] = f"{folder}/cache"
        for name, original in NAMES.items():
            shutil.copy(CAPTURES / original, name)
        Path("recorded").mkdir()
        with tarfile.open(CAPTURES / "straggler.tar") as archive:
            for rank, member in enumerate(archive):
                trace = archive.extractfile(member)
                assert trace is not None
                Path(f"recorded/{rank}.json").write_bytes(trace.read())
        serve = [f"{sys.prefix}/bin/tracedock", "serve", "--listen=127.0.0.1:0", "--log-level=error"]
        process = subprocess.Popen(serve, stdout=subprocess.PIPE, text=True)
        cls.addClassCleanup(process.communicate)
        cls.addClassCleanup(process.kill)
        assert process.stdout is not None
        cls.server = process.stdout.readline().split()[-1]

    def python(self, code: str, **variables: str) -> str:
        """Returns all that the code prints, in a process that has pandas and a stand-in for PyTorch."""
        done = subprocess.run(
            [sys.executable, "-c", f"import stand_in_torch; stand_in_torch.install()\n{code}"],
            env={**os.environ, "PYTHONPATH": f"{TESTS}:{os.environ['PANDAS']}", **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout
