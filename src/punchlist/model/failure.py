"""What a person needs to read of a failure."""

import re

from .display import without_colours
from .status import FAILED, word_key
from .task import Task

_MOST = 3  # lines of output
_WIDTH = 240
# Each of these is a line that is cut in two, and how its halves are joined.
_SPLIT = (
    (r"(?m)^(\S.*)\n *--> (\S+)$", r"\2: \1"),  # ruff and rustc
    (r"(?m)^ *error: \|-\n *(\S.*)(?:\n\s*\n *(\S.*))?", r"error: \1 \2"),  # TAP
    (r"(?m)^(.*Error.*:)\n\s*\n +(\S.*)", r"\1 \2"),  # Node's assertions
)
# Rules, counts, progress, stack frames and a build tool's own farewell.
_NOISE = (
    r"\W*$|[=_!-]{3,} .* [=_!-]{3,}$|[.FEsx]+( +\[ *\d+%\])?$|\S+ [.FEsx]+ +\[ *\d+%\]$|at .*:\d+"
    r"|Traceback \(most|File \".*\", line \d|FAILED \(\w+=|Ran \d+ tests? in|Found \d+ errors?"
    r"|\d+ (failed|passed|errors?)\b|g?make(\[\d+\])?: (\*\*\* \[|Entering|Leaving)|\W+ failing tests:"
    r"|(platform \w+ --|rootdir:|plugins:|configfile:|collected \d)|npm notice"
)
_FAILED_TEST = r"(FAILED|FAIL:?|ERROR:|--- FAIL:|not ok|[\u2716\u25cf]) |ERROR \S+\.py\b"
_ERROR = (
    r"(E +)?[\w.]*(Error|Exception)\b( \[\w+\])?(:|$)|E +assert |(\S+ )?(fatal )?error\b( \w+|\[\w+\])?:"
    r"|(fatal|panic):|\S+:\d+:\d+: (?!warning|note)|.*(undefined reference|: (command )?not found$)"
)
_ADVICE = r" under \[(sandbox|dispatch)\]"  # the setting that may mend it, as the executor names it
_TROUBLE = (
    r"(?i)\b(errors?|fail(s|ed|ure)?|fatal|cannot|denied|refused|no such|no rule|not found|timed out)\b"
)


def _lines(output: str) -> list[str]:
    """The lines that may say something, each once."""
    text = "\n".join(line[: 2 * _WIDTH].rstrip() for line in without_colours(output).splitlines())
    for pattern, joined in _SPLIT:
        text = re.sub(pattern, joined, text)
    lines = (re.sub(r" \([\d.]+ ?m?s\)$", "", " ".join(line.split())) for line in text.split("\n"))
    return list(dict.fromkeys(line for line in lines if not re.match(_NOISE, line)))


def _picked(lines: list[str]) -> list[str]:
    tests = [line for line in lines if re.match(_FAILED_TEST, line)]
    errors = [line for line in lines if re.match(_ERROR, line) and line not in tests]
    # pytest repeats a short error beside the test's name.
    errors = [line for line in errors if not any(line.removeprefix("E ") in test for test in tests)]
    chosen = (tests[: _MOST - 1] + errors + tests[_MOST - 1 :])[:_MOST]
    # A program that names no error in a known form usually ends on it.
    chosen = chosen or [line for line in lines if re.search(_TROUBLE, line)][-_MOST:] or lines[-_MOST:]
    return [line for line in lines if line in chosen or is_advice(line)]


def is_advice(line: str) -> bool:
    return bool(re.search(_ADVICE, line))


def telling_lines(output: str) -> list[str]:
    """Up to three lines of a program's output that say what went wrong, and any advice that follows it."""
    lines = _lines(output)
    return _picked(lines) if len(output.splitlines()) > _MOST else lines


def cause(reason: str) -> str:
    """The reason's first line, and then the telling lines of the output after it."""
    first, _, output = reason.strip().partition("\n")
    shown = [first.rstrip(), *telling_lines(output)]
    return "\n".join(line if len(line) <= _WIDTH else line[: _WIDTH - 1] + "…" for line in shown)


def has_failed(task: Task) -> bool:
    return word_key(task.status) == FAILED


def reason_of(task: Task) -> str:
    """Why the task was set aside: a failure's cause, and any other reason whole."""
    return cause(task.blocked_reason) if has_failed(task) else task.blocked_reason
