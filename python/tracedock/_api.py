"""Requests to a server's API."""

from __future__ import annotations

import http.client
import json
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping, Sequence
from typing import Any

from ._errors import InputError, ServerError

# A report is answered only once the import has ended.
TIMEOUT_SECONDS = 7200
LOOPBACK = ("localhost", "127.0.0.1", "::1")
BAD_INPUT = (400, 409, 422)


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the token to another host."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def refusal(error: urllib.error.HTTPError, server: str) -> Exception:
    try:
        detail = str(json.load(error)["detail"])
    except (ValueError, KeyError, TypeError, OSError):
        return ServerError(f"{server} answered {error.code} {error.reason}. Check the address.")
    if error.code == 401:
        detail += " Put a token in TRACEDOCK_TOKEN, or pass token=."
    return InputError(detail) if error.code in BAD_INPUT else ServerError(detail)


class Api:
    def __init__(self, server: str, token: str | None = None) -> None:
        self.server = server.rstrip("/")
        token = (token or "").strip()
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def sign_in(self, name: str, password: str) -> None:
        _, headers = self._send("session", (), {"name": name, "password": password})
        self._headers = {"Cookie": headers["Set-Cookie"].partition(";")[0], "Origin": self.server}

    def text(self, path: str, query: Sequence[tuple[str, str]] = ()) -> str:
        return self._send(path, query, None)[0]

    def document(
        self, path: str, query: Sequence[tuple[str, str]] = (), body: Mapping[str, object] | None = None
    ) -> dict[str, Any]:
        """With a body, the request is a POST."""
        try:
            return dict(json.loads(self._send(path, query, body)[0]))
        except (ValueError, TypeError):
            raise ServerError(f"The answer of {self.server} is not tracedock's. Check the address.") from None

    def _send(
        self, path: str, query: Sequence[tuple[str, str]], body: Mapping[str, object] | None
    ) -> tuple[str, http.client.HTTPMessage]:
        is_loopback = urllib.parse.urlsplit(self.server).hostname in LOOPBACK
        opener = urllib.request.build_opener(
            NoRedirects, urllib.request.ProxyHandler({} if is_loopback else None)
        )
        request = urllib.request.Request(
            f"{self.server}/api/v1/{path}?{urllib.parse.urlencode(query)}",
            data=None if body is None else json.dumps(body).encode(),
            headers={"Content-Type": "application/json", **self._headers},
        )
        try:
            with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                return response.read().decode(errors="replace"), response.headers
        except urllib.error.HTTPError as error:
            with error:
                raise refusal(error, self.server) from None
        except (OSError, http.client.HTTPException) as error:
            raise ServerError(f"{self.server} cannot be reached: {getattr(error, 'reason', error)}") from None
