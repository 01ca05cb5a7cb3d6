import re

from support import TESTS, WithServer

import tracedock

ROOT = TESTS.parent.parent
# What the examples leave to their reader.
PRELUDE = "batches = range(10)\ndef train_step(batch): pass\n"


class Docs(WithServer):
    def test_every_python_example_runs(self) -> None:
        link = tracedock.upload("trace.json", self.server).url
        count = 0
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
            blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
            code = "\n".join(blocks).replace("https://tracedock.example.com/c/ID", link)
            code = code.replace("https://tracedock.example.com", self.server).replace("port=7411", "port=0")
            count += len(blocks)
            if blocks:
                with self.subTest(page.name):
                    self.assertNotIn("was not", self.python(PRELUDE + code), "the handler logs its failures")
        self.assertGreater(count, 5)
