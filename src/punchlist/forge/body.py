"""A pull request's title and body. A task's text stays text there: it mentions nobody and closes nothing."""

import re
from collections.abc import Sequence

from ..model.display import one_line
from ..model.errors import counted
from ..model.forge import OUR_MARK, without_closing_words
from ..model.spending import total
from ..reports.task_text import spending_text
from .pull_request_records import Listed

_START, _END = OUR_MARK, "<!-- /punchlist -->"
_ROOM = 50_000  # characters, of GitHub's 65,536
_MOST_CRITERIA = 20
_NOTE_SHOWN = 1_000
_BREAK = "\N{WORD JOINER}"  # it takes no room, and ends a mention or a reference


def title(tasks: Sequence[Listed], plan: str | None) -> str:
    tasks = [each for each in tasks if each.reverted is None] or tasks
    first = "Landed work"
    if tasks:
        first = ("Revert " if tasks[0].reverted is not None else "") + one_line(tasks[0].task.title)[:150]
    return _inert(
        plan[:200] if plan else first if len(tasks) < 2 else f"{first}, and {len(tasks) - 1:,} more"
    )


def body(tasks: Sequence[Listed], earlier: str = "") -> str:
    """What a person has written around our part of an `earlier` body stays."""
    closes = "\n".join(f"Closes #{each.closes}" for each in tasks if each.closes)
    count = sum(each.reverted is None for each in tasks)
    lines = [f"{counted(count, 'task')}; {spending_text(total([each.spent for each in tasks]))}.", ""]
    room = _ROOM - len(closes)
    # Flagged work comes first, so that it is never what a long list leaves out.
    for shown, each in enumerate(sorted(tasks, key=lambda each: not each.findings)):
        if (room := room - len(entry := _entry(each))) < 0:
            lines.append(f"- and {len(tasks) - shown:,} more")
            break
        lines.append(entry)
    return _within(earlier, [*lines, "", closes])


def of_layer(tasks: Sequence[Listed], under: Sequence[int], earlier: str = "") -> str:
    """For one task, and any that followed it up. `under` has the numbers of the pull requests that it is based on."""
    own, *others = tasks
    sentence, *criteria = own.evidence or [""]
    lines = [
        _escaped(one_line(sentence)),
        "",
        *(["Acceptance criteria, with any test that shows each:", ""] if criteria else []),
        *(_escaped(one_line(each)) for each in criteria[:_MOST_CRITERIA]),  # they are numbered
        "",
    ]
    lines += [_entry(own._replace(evidence=())), *map(_entry, others[:_MOST_CRITERIA]), ""]
    lines += (
        [f"It is based on {', '.join(f'#{each}' for each in under)}, to be merged first.", ""]
        if under
        else []
    )
    return _within(earlier, [*lines, *(f"Closes #{each.closes}" for each in tasks if each.closes)])


def _within(earlier: str, lines: Sequence[str]) -> str:
    ours = "\n".join((_START, "", *lines, "", _END))
    before, _, rest = earlier.partition(_START)
    return f"{before}{'' if rest or not before else chr(10) * 2}{ours}{rest.partition(_END)[2]}"


def _entry(listed: Listed) -> str:
    task, proof = listed.task, listed.task.proof
    if listed.reverted is not None:
        why = _escaped(one_line(listed.reverted)[:_NOTE_SHOWN])
        return f"- Reverted: {_escaped(one_line(task.title))} ({task.id}). {why}"
    checked = "no check" if proof else _escaped(task.status)
    if proof and proof.check:
        checked = f"check {_escaped(proof.check)} passed"
    lines = [f"- **{_escaped(one_line(task.title))}** ({task.id}; {checked}; {spending_text(listed.spent)})"]
    lines += [f"  - {_escaped(one_line(each)[:_NOTE_SHOWN])}" for each in listed.evidence[:_MOST_CRITERIA]]
    lines += [f"  - Flag `{each.flag}`: {_escaped(one_line(each.text))}" for each in listed.findings]
    lines += [
        f"  > {_escaped(line.strip())}" for line in task.notes[-_NOTE_SHOWN:].splitlines() if line.strip()
    ]
    return "\n".join(lines)


def given_title(text: str | None) -> str | None:
    return one_line(text)[:250] if text else None


def _inert(text: str) -> str:
    return re.sub(r"[@#!](?=\w)", rf"\g<0>{_BREAK}", without_closing_words(text))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|~]|^[-+#=]", r"\\\g<0>", _inert(text))
