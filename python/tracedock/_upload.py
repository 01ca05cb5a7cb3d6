from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence

from ._capture import Capture, FileCapture, ServerCapture
from ._errors import InputError
from ._program import StrPath, flags, run


def upload(
    source: StrPath | Capture,
    server: str | None = None,
    *,
    name: str | None = None,
    project: str | None = None,
    labels: Mapping[str, object] | None = None,
    rules: str | Sequence[str] = (),
    token: str | None = None,
    timeout: float | None = None,
) -> ServerCapture:
    """Sends a file, an archive or a folder as one capture, and waits for its verdict, which may be `fail`.

    The defaults are in TRACEDOCK_SERVER, TRACEDOCK_PROJECT and TRACEDOCK_TOKEN. `timeout` is in seconds.
    """
    file = source if isinstance(source, Capture) else FileCapture(source)
    if not isinstance(file, FileCapture):
        raise InputError(f"{file!r} is on a server already. Only files can be uploaded.")
    arguments = ["upload", str(file.path), "--format=json", *flags("rules", rules)]
    arguments += flags("label", [f"{key}={value}" for key, value in (labels or {}).items()])
    for key, value in [("server", server), ("name", name), ("project", project)]:
        arguments += flags(key, () if value is None else value)
    # Not an argument, which the machine's other users could read.
    environment = None if token is None else {**os.environ, "TRACEDOCK_TOKEN": token}
    answer = json.loads(run(arguments, environment=environment, timeout=timeout))
    return ServerCapture(answer["captures"][0]["url"], token)
