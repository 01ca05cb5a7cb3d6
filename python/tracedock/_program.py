"""Runs the program that the wheel installs beside this module."""

from __future__ import annotations

import functools
import importlib.metadata
import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Union

from ._errors import Error, InputError, ServerError

StrPath = Union[str, "os.PathLike[str]"]

# Passed, failed and inconclusive. Each has its document on stdout.
RESULTS = (0, 1, 3)
ERRORS = {2: InputError, 4: ServerError}


@functools.cache
def program() -> str:
    """The environment need not be on the PATH, and for a notebook's kernel it often is not."""
    packages = Path(__file__).parent.parent
    # This is where `pip install --target` puts it.
    places = [packages / "bin/tracedock"]
    for wheel in importlib.metadata.distributions(name="tracedock", path=[str(packages)]):
        places += [Path(str(file.locate())) for file in wheel.files or [] if file.match("bin/tracedock")]
    found = next((str(place) for place in places if place.is_file()), None) or shutil.which("tracedock")
    if found is None:
        raise Error("The program tracedock is neither beside this module nor on the PATH. Install the wheel.")
    return found


def listed(values: StrPath | Iterable[StrPath]) -> list[str]:
    """One name or path counts as a list of it."""
    return [os.fspath(value) for value in ([values] if isinstance(values, (str, os.PathLike)) else values)]


def flags(name: str, values: StrPath | Iterable[StrPath]) -> list[str]:
    """With `=`, so that no value is taken for a flag."""
    return [f"--{name}={value}" for value in listed(values)]


def run(
    arguments: Sequence[str],
    *,
    environment: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout: float | None = None,
) -> str:
    """Returns stdout."""
    try:
        done = subprocess.run(
            [program(), *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=environment,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise Error(f"tracedock {arguments[0]} did not finish in {timeout} s.") from None
    # A program that the system cannot load also exits with 1, but prints no result.
    if done.returncode == 0 or (done.returncode in RESULTS and done.stdout):
        return done.stdout
    _, prefix, message = done.stderr.partition("error: ")
    if not prefix:
        message = f"tracedock {arguments[0]} ended with status {done.returncode}. {done.stderr}"
    raise ERRORS.get(done.returncode, Error)(message.strip())
