"""Puts the program into the wheel.

By default cargo builds it, with the profile in TRACEDOCK_WHEEL_PROFILE or else `release`.
TRACEDOCK_WHEEL_FROM names a folder that has it already, laid out as the tarball is.
TRACEDOCK_WHEEL_PLATFORM is the wheel's platform tag, by default this machine's.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def build_program(root: str) -> str:
    if shutil.which("cargo") is None:
        raise RuntimeError(
            "Building tracedock requires Rust 1.95 or later. Install it with rustup, "
            "run `rustup target add wasm32-unknown-unknown`, and try again; or install a built wheel."
        )
    profile = os.environ.get("TRACEDOCK_WHEEL_PROFILE", "release")
    command = ["cargo", "build", "--locked", "--bin", "tracedock", "--profile", profile]
    output = subprocess.check_output([*command, "--message-format", "json-render-diagnostics"], cwd=root)
    built = (json.loads(line).get("executable") for line in output.splitlines())
    return next(str(path) for path in built if path and Path(path).name == "tracedock")


class ProgramHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        own_platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"] = "py3-none-" + os.environ.get("TRACEDOCK_WHEEL_PLATFORM", own_platform)
        build_data["pure_python"] = False
        if "TRACEDOCK_WHEEL_FROM" not in os.environ:
            build_data["shared_scripts"][build_program(self.root)] = "tracedock"
            return
        folder = Path(os.environ["TRACEDOCK_WHEEL_FROM"]).resolve()
        build_data["shared_scripts"][str(folder / "bin/tracedock")] = "tracedock"
        for kind, name, destination in [
            ("shared_data", "share", "share"),
            ("extra_metadata", "THIRD-PARTY-NOTICES", "THIRD-PARTY-NOTICES"),
        ]:
            if (folder / name).exists():
                build_data[kind][str(folder / name)] = destination
