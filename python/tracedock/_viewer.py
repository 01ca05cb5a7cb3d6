"""The viewer in a notebook, and the private server that shows files in it."""

from __future__ import annotations

import html
import json
import os
import secrets
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ._api import Api
from ._errors import Error
from ._program import program, run

NOTEBOOK_ORIGINS = "http://localhost:*,http://127.0.0.1:*"
SHARE_HOURS = 365 * 24
# The other variables would point the private server at a team's database, store or address.
KEPT_VARIABLES = ("TRACEDOCK_DEVICES", "TRACEDOCK_MAX_", "TRACEDOCK_SQL_", "TRACEDOCK_IMPORT_")
# Stdin ends when this process does, even if it is killed. The shell then stops the server and cleans up.
SUPERVISOR = """
data=$1; shift
"$@" --data "$data" 2> "$data/log" &
exec > /dev/null
read -r _
kill $! 2> /dev/null; wait; rm -rf "$data"
"""


@dataclass(frozen=True, repr=False)
class Viewer:
    """Shows as a frame in a notebook, and as its link elsewhere."""

    url: str
    height: int

    def __repr__(self) -> str:
        return self.url

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        return (
            f'<iframe src="{url}" title="tracedock" width="100%" height="{self.height:d}" '
            'allow="clipboard-write; fullscreen" '
            'style="border: 1px solid #8884; box-sizing: border-box"></iframe>'
            f'<p><a href="{url}" target="_blank" rel="noopener">Open in a new tab</a></p>'
        )


class PrivateServer:
    """It has an account and hands out share links, since the machine's other users can reach loopback too."""

    def __init__(self, port: int) -> None:
        self._environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("TRACEDOCK_") or name.startswith(KEPT_VARIABLES)
        }
        serve = [program(), "serve", f"--listen=127.0.0.1:{port:d}", f"--allow-frame={NOTEBOOK_ORIGINS}"]
        data = tempfile.mkdtemp(prefix="tracedock-")
        self._password = secrets.token_urlsafe(24)
        run(
            ["account", "--data", data, "add", "notebook"],
            environment=self._environment,
            stdin=self._password,
        )
        # In a session of its own, so that interrupting a cell does not stop it.
        self._supervisor = subprocess.Popen(
            ["/bin/sh", "-c", SUPERVISOR, "sh", data, *serve],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self._environment,
            text=True,
            start_new_session=True,
        )
        ready = self._supervisor.stdout.readline() if self._supervisor.stdout else ""
        if not ready:
            log = Path(data, "log").read_text(encoding="utf-8").strip()
            self._supervisor.communicate()
            raise Error(f"The viewer's server did not start on port {port}. It said: {log}")
        self._api = Api(ready.split()[-1])
        self._api.sign_in("notebook", self._password)
        token = self._api.document("tokens", body={"name": "notebook", "scope": "upload"})
        self._environment["TRACEDOCK_TOKEN"] = token["secret"]

    def link_to(self, path: Path) -> str:
        arguments = ["upload", str(path), "--server", self._api.server, "--format", "json"]
        capture = json.loads(run(arguments, environment=self._environment))["captures"][0]["capture"]
        # A kernel may outlast a session.
        self._api.sign_in("notebook", self._password)
        share = {"hours": SHARE_HOURS, "allows_original": True}
        return str(self._api.document(f"captures/{capture['id']}/shares", body=share)["url"])


servers: dict[int, PrivateServer] = {}


def link_to(path: Path, port: int) -> str:
    if port not in servers:
        servers[port] = PrivateServer(port)
    return servers[port].link_to(path)
