"""Reading what the runners reported, and JUnit files."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError

from ...model.errors import past_limit
from ...model.outcomes import Report, Status
from ...system.masking import scrubbed

MAX_SIZE = 64 << 20  # bytes, for all the files of one run
_MESSAGE_KEPT = 600  # characters
_MOST_MESSAGES = 50
Entry = tuple[str, Status, str]  # a test, with its message


def of_runners(folder: str, project: str) -> Report | None:
    """None if no runner began. A line that is not understood is passed over."""
    entries, unfinished, has_begun = list[Entry](), 0, False
    for path in _within_limit(Path(folder).glob("*.jsonl"), folder):
        for line in path.read_bytes().splitlines():
            with contextlib.suppress(ValueError, TypeError, RecursionError):
                match json.loads(line):
                    case {"event": "begin" | "end" as event}:
                        unfinished, has_begun = unfinished + (1 if event == "begin" else -1), True
                    case {"file": str(file), "names": list(names), "status": status} as entry:
                        place = os.path.relpath(os.path.join(project, file), project).replace(os.sep, "/")
                        entries.append(
                            ("::".join([place, *names]), Status(status), str(entry.get("message") or ""))
                        )
    return _report(entries, is_complete=unfinished <= 0) if has_begun else None


def junit_files(folder: str, pattern: str) -> list[Path]:
    return _within_limit(Path(folder).glob(pattern), folder)


def of_junit(paths: Iterable[Path]) -> Report | None:
    """None unless there are files, and all of them can be read."""
    try:
        return _report([entry for path in paths for entry in _cases(path)]) if paths else None
    except (ParseError, ValueError, LookupError):
        return None


def _cases(path: Path) -> Iterator[Entry]:
    from junitparser import JUnitXml, JUnitXmlError, Skipped

    try:
        suites = JUnitXml.fromfile(str(path))
    except JUnitXmlError as error:
        raise ValueError from error
    for suite in suites:
        for case in suite:
            test = f"{case.classname or suite.name}::{case.name}"
            if faults := [each for each in case.result if not isinstance(each, Skipped)]:
                status = Status.FAILED
            elif any("xfail" in (each.type or "") for each in case.result):
                status = Status.EXPECTED_FAILURE
            else:
                status = Status.SKIPPED if case.result else Status.PASSED
            yield test, status, " ".join(each.message or "" for each in faults)


def _within_limit(paths: Iterable[Path], folder: str) -> list[Path]:
    """The tests wrote these, so a link that leads out of their folder is not followed."""
    found = sorted(
        path for path in paths if path.is_file() and path.resolve().is_relative_to(os.path.realpath(folder))
    )
    if sum(path.stat().st_size for path in found) > MAX_SIZE:
        raise past_limit("Its report of the tests is past the limit of 64 MB.")
    return sorted(found, key=lambda path: path.stat().st_mtime_ns)


def _report(entries: Iterable[Entry], *, is_complete: bool = True) -> Report:
    """Of a test that ran twice, as under a runner's own retries, the later outcome counts. A skip hides neither."""
    outcomes, messages = dict[str, Status](), dict[str, str]()
    for name, status, message in entries:
        test = name.replace("\0", "").encode(errors="replace").decode()[:1000]
        if status != Status.SKIPPED or test not in outcomes:
            outcomes[test] = status
        if status == Status.FAILED and len(messages) < _MOST_MESSAGES:
            messages[test] = scrubbed(message[:_MESSAGE_KEPT].encode(errors="replace").decode())
    return Report(outcomes, messages, is_complete)
