from __future__ import annotations

import abc
import json
import os
import re
import urllib.parse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, overload

from ._api import Api
from ._errors import InputError
from ._program import StrPath, flags, listed, run
from ._table import Table
from ._viewer import Viewer, link_to

HEIGHT = 720
SHARE_PREFIX = "share_"
LINK = re.compile(
    r"(?P<server>https?://[^?#]+)/c/(?P<id>[\w-]+)(/report)?/?(?P<view>\?[^#]*)?(#.*)?", re.ASCII
)


class Capture(abc.ABC):
    """A file, or a capture on a server. In a notebook it shows as its summary."""

    @abc.abstractmethod
    def query(self, sql: str) -> Table:
        """Runs one read-only statement."""

    @abc.abstractmethod
    def check(self, rules: StrPath | Sequence[StrPath] = ()) -> dict[str, Any]:
        """The report: of the packs that apply, or of just those named."""

    @overload
    def summary(self, format: Literal["json"] = "json") -> dict[str, Any]: ...
    @overload
    def summary(self, format: Literal["text", "markdown"]) -> str: ...
    def summary(self, format: str = "json") -> dict[str, Any] | str:
        """The verdict, the step, the findings, and the top operators and kernels."""
        document = self._summary(format)
        return dict(json.loads(document)) if format == "json" else document

    @abc.abstractmethod
    def show(self, *, height: int = HEIGHT, port: int = 0) -> Viewer:
        """The viewer, as the last expression of a notebook's cell.

        A file is shown by a private server on `port`, which ends with this process. A link's own server must
        allow the notebook's origin, with `--allow-frame`.
        """

    @abc.abstractmethod
    def _summary(self, format: str) -> str: ...

    def _repr_markdown_(self) -> str:
        return self.summary("markdown")


class FileCapture(Capture):
    """A file, an archive or a folder on this machine."""

    def __init__(self, path: StrPath) -> None:
        # An unset variable would otherwise name the whole working folder.
        if os.fspath(path) == "":
            raise InputError("The path is empty. For the working folder, give '.'.")
        # Absolute, so that it outlasts a change of folder, and is never taken for a flag.
        self.path = Path(path).expanduser().absolute()

    def query(self, sql: str) -> Table:
        result = json.loads(run(["query", "--format=json", "--", str(self.path), sql]))
        return Table(result["columns"], result["rows"])

    def check(self, rules: StrPath | Sequence[StrPath] = ()) -> dict[str, Any]:
        return dict(json.loads(run(["check", str(self.path), "--format=json", *flags("rules", rules)])))

    def show(self, *, height: int = HEIGHT, port: int = 0) -> Viewer:
        return Viewer(link_to(self.path, port), height)

    def _summary(self, format: str) -> str:
        return run(["summary", str(self.path), f"--format={format}"])

    def __repr__(self) -> str:
        return f"tracedock.open({str(self.path)!r})"


class ServerCapture(Capture):
    """A capture on a server, by its link or a share link."""

    def __init__(self, url: str, token: str | None = None) -> None:
        link = LINK.fullmatch(url)
        if link is None:
            raise InputError(f"{url} is no link to a capture. One reads https://SERVER/c/ID.")
        self.id: str = link["id"]
        self.server: str = link["server"]
        self.url = f"{self.server}/c/{self.id}{link['view'] or ''}"
        # A share link needs no token, and may lead to somebody else's server.
        if token is None and not self.id.startswith(SHARE_PREFIX):
            token = os.environ.get("TRACEDOCK_TOKEN")
        self._api = Api(self.server, token)

    def query(self, sql: str) -> Table:
        result = self._api.document(f"captures/{self.id}/query", body={"sql": sql})
        return Table(result["columns"], result["rows"])

    def check(self, rules: StrPath | Sequence[StrPath] = ()) -> dict[str, Any]:
        names = listed(rules)
        return self._api.document(f"captures/{self.id}/report", [("rules", name) for name in names])

    def show(self, *, height: int = HEIGHT, port: int = 0) -> Viewer:
        return Viewer(self.url, height)

    def _summary(self, format: str) -> str:
        return self._api.text(f"captures/{self.id}/summary", [("format", format)])

    def __repr__(self) -> str:
        return f"tracedock.open({self.url!r})"


def named(source: StrPath, token: str | None = None) -> Capture:
    """Reads nothing yet."""
    if isinstance(source, str) and urllib.parse.urlsplit(source).scheme in ("http", "https"):
        return ServerCapture(source, token)
    return FileCapture(source)


def open(source: StrPath, *, token: str | None = None) -> Capture:
    """Opens a file, an archive, a folder or a link, and waits for its import.

    The token for a link is by default that in TRACEDOCK_TOKEN.
    """
    capture = named(source, token)
    if isinstance(capture, ServerCapture):
        capture.check()
    else:
        capture.query("SELECT 1")
    return capture
