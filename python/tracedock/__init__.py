"""Checks, queries and shows GPU and CPU profiling captures.

capture = tracedock.open("trace.json")
print(capture.summary("text"))
capture.query("SELECT name, gpu_dur FROM operator").to_pandas()
"""

from ._capture import Capture, FileCapture, ServerCapture, open
from ._compare import compare
from ._errors import Error, InputError, ServerError
from ._handler import TraceHandler
from ._table import Table
from ._upload import upload
from ._viewer import Viewer

__all__ = [
    "Capture",
    "Error",
    "FileCapture",
    "InputError",
    "ServerCapture",
    "ServerError",
    "Table",
    "TraceHandler",
    "Viewer",
    "compare",
    "open",
    "upload",
]
