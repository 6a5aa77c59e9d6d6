"""Showing long text on a terminal."""

import contextlib
import os
import shutil
import subprocess
import sys

from ...model.proof import NOT_STARTED


def page(text: str) -> None:
    """Through `PAGER`, or `less` where there is one. An empty `PAGER` turns paging off."""
    default = "less" if shutil.which("less") and os.environ.get("TERM") != "dumb" else ""
    if pager := os.environ.get("PAGER", default).strip():
        # `less` is to show colours whatever the person's own options are.
        options = f"-R {os.environ.get('LESS', '-FX')}"
        process = subprocess.Popen(
            pager, shell=True, stdin=subprocess.PIPE, env=os.environ | {"LESS": options}
        )
        # The pager handles Ctrl-C itself, and it has the terminal until it ends.
        with contextlib.suppress(KeyboardInterrupt):
            process.communicate(text.encode())
        while process.returncode is None:
            with contextlib.suppress(KeyboardInterrupt):
                process.communicate()
        if process.returncode not in NOT_STARTED:
            return
    sys.stdout.write(text)
