import importlib.metadata
import time
import urllib.request
from pathlib import Path

from support import CAPTURES, WithServer

import tracedock

LARGE = 2**62 + 1


class Captures(WithServer):
    def both(self, path: str) -> list[tracedock.Capture]:
        return [tracedock.open(path), tracedock.open(tracedock.upload(path, self.server).url + "?panel=sql")]

    def test_the_wheel_is_alone_in_its_environment(self) -> None:
        self.assertEqual([own.metadata["Name"] for own in importlib.metadata.distributions()], ["tracedock"])

    def test_an_empty_path_is_not_the_working_folder(self) -> None:
        with self.assertRaisesRegex(tracedock.InputError, "path is empty"):
            tracedock.upload("", self.server)

    def test_an_open_file_and_a_lone_path_are_taken(self) -> None:
        capture = tracedock.open("trace.json")
        self.assertEqual(tracedock.upload(capture, self.server).summary()["step"]["count"], 6)
        with self.assertRaisesRegex(tracedock.InputError, "absent.toml"):
            capture.check(Path("absent.toml"))

    def test_a_file_and_a_link_give_the_same(self) -> None:
        for capture in self.both("trace.json"):
            table = capture.query(f"-- a comment\nSELECT {LARGE} AS n, NULL AS none, '<b>' AS text")
            self.assertEqual((table.columns, table.rows), (["n", "none", "text"], [[LARGE, None, "<b>"]]))
            self.assertIn("&lt;b&gt;", table._repr_html_())
            self.assertEqual([pack["name"] for pack in capture.check("integrity")["packs"]], ["integrity"])
            self.assertEqual(capture.summary()["step"]["count"], 6)
            self.assertIn("| Top operators |", capture._repr_markdown_())
            with self.assertRaisesRegex(tracedock.InputError, "no such column: nope"):
                capture.query("SELECT nope")

    def test_a_failed_rule_or_a_regression_is_a_result(self) -> None:
        for capture in self.both(str(CAPTURES / "zero-counters.pftrace")):
            self.assertEqual(capture.check()["verdict"], "fail")
        baselines, candidates = self.both("main.json"), self.both("branch.json")
        for baseline, candidate in zip(baselines, candidates):
            self.assertEqual(tracedock.compare([baseline], candidate)["verdict"], "regressed")
            self.assertEqual(tracedock.compare(baseline, candidate, threshold=200)["verdict"], "unchanged")
        with self.assertRaisesRegex(tracedock.InputError, "all be files"):
            tracedock.compare(baselines[0], candidates[1])

    def test_an_error_has_the_programs_message(self) -> None:
        with self.assertRaisesRegex(tracedock.InputError, "^/.*/-missing cannot be read"):
            tracedock.open("-missing")
        with self.assertRaisesRegex(tracedock.InputError, "no link to a capture"):
            tracedock.open(self.server)
        with self.assertRaisesRegex(tracedock.ServerError, "no such capture"):
            tracedock.open(f"{self.server}/c/gone")
        with self.assertRaisesRegex(tracedock.ServerError, "the server refused"):
            tracedock.upload("trace.json", f"{self.server}/nowhere")
        with self.assertRaisesRegex(tracedock.Error, "cannot be listened on"):
            tracedock.open("trace.json").show(port=int(self.server.rpartition(":")[2]))

    def test_pandas_gets_exact_integers(self) -> None:
        sql = f"SELECT {LARGE} AS n, {LARGE} AS n, 1 AS m UNION ALL SELECT NULL, 0.5, 2"
        frame = f"tracedock.open('trace.json').query({sql!r}).to_pandas()"
        output = self.python(f"import tracedock; frame = {frame}; print(*frame.iloc[0], *frame.dtypes)")
        self.assertEqual(output, f"{LARGE} {LARGE} 1 Int64 object int64\n")

    def test_show_serves_a_file_only_to_the_holder_of_its_link(self) -> None:
        viewer = tracedock.open("trace.json").show()

        self.assertIn(f'<iframe src="{viewer.url}"', viewer._repr_html_())
        shown = tracedock.ServerCapture(viewer.url)
        self.assertEqual(shown.summary()["name"], "trace.json")
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(viewer.url) as page:
            self.assertIn("frame-ancestors http://localhost:* ", page.headers["Content-Security-Policy"])
        with self.assertRaisesRegex(tracedock.ServerError, "TRACEDOCK_TOKEN"):
            shown._api.document("captures")

    def test_the_private_server_ends_with_a_process_that_is_killed(self) -> None:
        scratch = Path("scratch").absolute()
        scratch.mkdir()
        code = "import os, tracedock; print(tracedock.open('trace.json').show(), flush=True); os._exit(0)"
        link = self.python(code, TMPDIR=str(scratch)).strip()

        deadline = time.monotonic() + 60
        while any(scratch.iterdir()) and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertEqual(list(scratch.iterdir()), [])
        with self.assertRaisesRegex(tracedock.ServerError, "cannot be reached"):
            tracedock.open(link)
