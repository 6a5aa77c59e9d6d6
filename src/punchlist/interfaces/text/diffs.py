"""A diff as lines for a person. Each comes with its role, which an interface turns into a colour."""

from collections.abc import Iterator
from typing import Literal

from ...model.diff import Diff, FileDiff
from ...model.display import one_line, visible, without_colours

Role = Literal["plain", "heading", "flag", "hunk", "added", "deleted", "remark"]
Line = tuple[Role, str]

_OUTPUT_SHOWN = 15  # lines
_MARKS: dict[str, Role] = {"@": "hunk", "+": "added", "-": "deleted", "\\": "remark"}


def heading(diff: Diff) -> Iterator[Line]:
    if diff.task:
        yield "heading", f"{diff.task.id} {one_line(diff.task.title)}"
    commits = f"{diff.base[:12]}..{diff.head[:12]}"
    if each := diff.submission:
        what = "The revert of its work" if each.reverts else f"Submission {each.id}"
        yield "plain", f"{what} by {one_line(each.agent)} ({each.state}), {commits}"
        if each.reason:
            yield from (("plain", line) for line in visible(each.reason).split("\n")[:_OUTPUT_SHOWN])
    else:
        yield "plain", commits


def flags(diff: Diff) -> Iterator[Line]:
    if not (submission := diff.submission):
        return
    for finding in submission.findings:
        yield "flag", one_line(finding.summary)
        yield from (
            ("plain", f"    {line}")
            for line in visible(without_colours(finding.output)).splitlines()[-_OUTPUT_SHOWN:]
        )
    if submission.evidence or submission.criteria:
        said = "\n".join(finding.text for finding in submission.findings)
        yield from (("plain", one_line(line)) for line in submission.evidence_lines if line not in said)


def stat(diff: Diff) -> Iterator[Line]:
    names = [" -> ".join(map(one_line, filter(None, (file.old_path, file.path)))) for file in diff.files]
    width = min(max(map(len, names), default=0), 60)
    for name, file in zip(names, diff.files, strict=True):
        size = "binary" if file.binary else f"+{file.added} -{file.deleted}"
        yield "plain", f"{file.change.replace('_', ' '):<8} {name:<{width}}  {size}"
    added, deleted = sum(file.added for file in diff.files), sum(file.deleted for file in diff.files)
    yield "plain", f"{len(names):,} file{'' if len(names) == 1 else 's'} changed, +{added} -{deleted}"


def patch(file: FileDiff) -> Iterator[Line]:
    in_header = True
    lines = file.patch.removesuffix("\n").split("\n")
    endings = {
        line.endswith("\r") for line in lines if line[:1] in " +-" and line[:4] not in ("+++ ", "--- ")
    }
    for line in lines if endings != {True} else [each.removesuffix("\r") for each in lines]:
        in_header = line.startswith("diff --git ") or (in_header and not line.startswith("@@"))
        role: Role = "heading" if in_header else _MARKS.get(line[:1], "plain")
        # A changed line ending would otherwise show as two lines that look the same.
        yield role, line.replace("\r", "\\r" if role in ("added", "deleted") else "")


def whole(diff: Diff, *, patches: bool = True) -> Iterator[Line]:
    yield from heading(diff)
    yield from flags(diff)
    yield "plain", ""
    yield from changes(diff, patches=patches)


def changes(diff: Diff, *, patches: bool = True) -> Iterator[Line]:
    yield from stat(diff)
    for file in diff.files if patches else ():
        yield "plain", ""
        yield from patch(file)
