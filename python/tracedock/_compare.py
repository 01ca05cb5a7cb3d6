from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any, Union

from ._capture import Capture, FileCapture, ServerCapture, named
from ._errors import InputError
from ._program import StrPath, flags, run

Run = Union[Capture, StrPath]


def captures(side: Run | Iterable[Run]) -> list[Capture]:
    runs = [side] if isinstance(side, (Capture, str, os.PathLike)) else side
    return [own if isinstance(own, Capture) else named(own) for own in runs]


def compare(
    baseline: Run | Iterable[Run],
    candidate: Run | Iterable[Run],
    *,
    step: str | None = None,
    threshold: float | None = None,
    ignore_differences: bool = False,
) -> dict[str, Any]:
    """What got slower or faster. Each side is one run or several: all files, or all on one server.

    `threshold` is the smallest change that matters, in percent.
    """
    runs = [("baseline", own) for own in captures(baseline)]
    runs += [("candidate", own) for own in captures(candidate)]
    if len({side for side, _ in runs}) < 2:
        raise InputError("A comparison needs at least one baseline and one candidate.")
    options = [
        (key, str(value)) for key, value in [("step", step), ("threshold", threshold)] if value is not None
    ]

    files = [(side, str(own.path)) for side, own in runs if isinstance(own, FileCapture)]
    if len(files) == len(runs):
        arguments = [flag for key, value in files + options for flag in flags(key, value)]
        if ignore_differences:
            arguments.append("--ignore-differences")
        return dict(json.loads(run(["compare", "--format=json", *arguments])))

    links = [(side, own) for side, own in runs if isinstance(own, ServerCapture)]
    if files or len({own.server for _, own in links}) > 1:
        raise InputError("The captures must all be files, or all be on one server. Upload them to one.")
    options.append(("ignore_differences", "true" if ignore_differences else "false"))
    return links[0][1]._api.document("compare", [(side, own.id) for side, own in links] + options)
