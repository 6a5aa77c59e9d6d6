"""Take the README's picture: the terminal UI, while the demo's workers are at it."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from punchlist import Tracker
from punchlist.bootstrap import open_context
from punchlist.interfaces.tui.app import Punchlist

ROOT = Path(__file__).parents[1]


async def take(project):
    app = Punchlist(open_context(project, print))
    async with app.run_test(size=(80, 11)) as pilot:
        await pilot.press("3", "right")
        await asyncio.sleep(1)
        return re.sub(
            r"@font-face \{.*?\}", "", app.export_screenshot(title="punchlist tui"), flags=re.DOTALL
        )


with tempfile.TemporaryDirectory() as scratch:
    project = shutil.copytree(ROOT / "examples/wordcount", Path(scratch, "wordcount"))
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    subprocess.run(
        ["punchlist", "dispatch", "--name", "words|stop"], cwd=project, env={"PATH": path}, check=True
    )
    with Tracker(project, actor="coder") as tracker:
        tracker.claim("count.py")
    (ROOT / "docs/tui.svg").write_text(asyncio.run(take(project)), encoding="utf-8")
