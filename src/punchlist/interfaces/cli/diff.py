"""The command `diff`."""

import contextlib
import os
import shutil
import subprocess
import sys

from ...landing import acceptance
from ...model.diff import Diff
from ...model.proof import NOT_STARTED
from ..text import diffs as lines
from .command import REF, Call, command, flag

_COLOURS = {"heading": "1", "flag": "1;33", "hunk": "36", "added": "32", "deleted": "31", "remark": "33"}


@command(
    "T-4K2P9X --stat",
    REF,
    flag("--tester", help="show the tester's tests instead, until they land"),
    flag("--stat", help="list the files, without their changes"),
)
def diff_(call: Call) -> None:
    """Show a task's work: its latest submission, or the commit that landed.

    On a terminal it is coloured and paged; PAGER and NO_COLOR apply. In a pipe it is a plain patch,
    and the submission's flags go to stderr. Up to 1 MB is shown for each file.
    """
    from ...landing import diffs

    if call.args.tester:
        tests = acceptance.for_a_person(call.context, call.args.reference)
        return call.answer(
            {"files": dict(tests.patches), "note": tests.note}, *(patch for _, patch in tests.patches)
        )
    diff, patches = diffs.of_task(call.context, call.args.reference), not call.args.stat
    if call.args.json:
        call.answer(diff.to_json(patches=patches))
    elif call.on_terminal:
        page("".join(f"{_coloured(*line)}\n" for line in lines.whole(diff, patches=patches)))
    else:
        _pipe(call, diff, patches)


def _coloured(role: lines.Role, text: str) -> str:
    if role not in _COLOURS or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return f"\x1b[{_COLOURS[role]}m{text}\x1b[m"


def _pipe(call: Call, diff: Diff, patches: bool) -> None:
    call.err.writelines(f"{text}\n" for _, text in lines.flags(diff))
    if diff.submission and diff.submission.is_open:
        print(f"The work is commit {diff.head[:12]}.", file=call.err)
    if not patches:
        call.out.writelines(f"{text}\n" for _, text in lines.stat(diff))
        return
    if not diff.is_exact:
        call.warn(
            "This patch is only for reading: it leaves out or spells out some bytes. "
            f"`git diff --binary {diff.base[:12]} {diff.head[:12]}` gives one that applies."
        )
    call.out.buffer.write(diff.text.encode())  # as bytes, so that line endings stay as they are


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
