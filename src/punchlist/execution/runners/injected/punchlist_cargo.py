"""Runs `cargo test` and reads its output, since stable Rust gives outcomes in no other form."""

from __future__ import annotations

import json
import os
import re
import sys
from collections import Counter

import punchlist_report
from punchlist_command import leave_to, run, show

_TEST = re.compile(
    r"test ([\w:#]+|\S+ - .*?\(line \d+\))(?: - should panic| - compile fail| - compile)? \.\.\. (ok$|FAILED$|ignored)?"
)
_DOCTEST = re.compile(r"\S+ - (.*?) ?\(line (\d+)\)")
_PROGRESS = re.compile(r"(?=.{12} ) +[A-Z][\w-]+ ")
_STATUSES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_MARKS = {"ok": ".", "FAILED": "F", "ignored": "i"}
_QUIET = ("-q", "--quiet")


class _Reader:
    def __init__(self, *, is_quiet: bool, is_terse: bool, shows_json: bool) -> None:
        self._is_quiet, self._is_terse, self._shows_json = is_quiet, is_terse, shows_json
        self._writer: punchlist_report.Writer | None = None
        self._sources: dict[str, str] = {}  # by the name of an executable or a library
        self._file = self._failing = self._part = ""  # the part of a harness's output: "tests" or "summary"
        self._statuses: dict[str, str] = {}
        self._messages: dict[str, list[str]] = {}

    def hear(self, line: str) -> None:
        text = re.sub(r"\x1b(\[[\d;]*m|\(B)", "", line).rstrip("\n")
        if text.startswith('{"reason":"') and not self._file:
            self._hear_of_build(text)
            show(line if self._shows_json else "")
            return
        found = re.match(r" +(?:Running .*?([\w-]+-[0-9a-f]{16})(?:[)` ]|$)|Doc-tests (\S+)$)", text)
        if found and (source := self._sources.get((found[1] or found[2]).replace("-", "_"))):
            self._finish_target()
            self._file = source
        elif self._file and not self._part and re.fullmatch(r"running \d+ tests?", text):
            self._part, self._writer = "tests", self._writer or punchlist_report.Writer()
        is_cargos = not self._part and bool(text)
        if self._part == "tests" and (found := _TEST.search(text)):
            self._statuses[found[1]] = _STATUSES.get(found[2], "")
            line = _MARKS.get(found[2], text[found.end() :] + "\n") if self._is_terse else line
        elif self._part:
            self._hear_of_summary(text)
        if not (is_cargos and self._is_quiet and _PROGRESS.match(text)):
            show(line, is_error=is_cargos)

    def end(self) -> None:
        self._finish_target()
        if self._writer:
            self._writer.end()

    def _hear_of_build(self, text: str) -> None:
        try:
            message = json.loads(text)
        except ValueError:
            return
        if message["reason"] == "compiler-artifact":
            target = message["target"]
            # A test's executable has a hash in its name. A plain program's may have the name of the library.
            if re.search(r"-[0-9a-f]{16}$", message["executable"] or ""):
                self._sources[os.path.basename(message["executable"]).replace("-", "_")] = target["src_path"]
            elif target.get("doctest") and "path+file:" in message["package_id"]:
                self._sources[target["name"].replace("-", "_")] = target["src_path"]
        elif message["reason"] == "build-finished" and not message["success"]:
            self._writer = punchlist_report.Writer()

    def _hear_of_summary(self, text: str) -> None:
        """What a test prints can come between its name and its outcome. The list of failures settles those."""
        if text.startswith("test result: "):
            self._statuses = {test: status or "passed" for test, status in self._statuses.items()}
            self._part = self._failing = ""
        elif text in ("failures:", "successes:"):
            self._part, self._failing = text, ""
        elif found := re.fullmatch(r"---- (.*) stdout ----", text):
            self._failing = found[1]
        elif self._failing and text and not text.startswith("note: run with"):
            self._messages.setdefault(self._failing, []).append(text)
        elif self._part == "failures:" and text.strip() in self._statuses:
            self._statuses[text.strip()] = "failed"

    def _finish_target(self) -> None:
        """A doctest is known by its place among those of its item, since its line changes with any edit."""
        counts, entries = Counter[str](), list[tuple[int, str, str]]()
        for test in self._statuses:
            found = _DOCTEST.fullmatch(test)
            entries.append((int(found[2]), found[1] or "crate", test) if found else (0, "", test))
        if self._writer:
            for _, item, test in sorted(entries):
                counts[item] += 1
                name, status = (
                    f"{item}[doctest {counts[item]}]" if item else test,
                    self._statuses[test] or "failed",
                )
                message = "\n".join(self._messages.get(test, [])) if status == "failed" else ""
                self._writer.test(self._file, name.split("::"), status, message)
            if self._part:
                self._writer.test(self._file, [], "failed", "The tests' process ended before they did.")
        self._statuses, self._messages, self._part, self._failing = {}, {}, "", ""


def main(command: list[str]) -> int:
    split = command.index("--") if "--" in command else len(command)
    own, harness = command[:split], " ".join(command[split:])
    words = (
        (place, word)
        for place, word in enumerate(own[1:], 1)
        if not word.startswith(("-", "+")) and own[place - 1] not in ("--color", "--config", "-C", "-Z")
    )
    place, subcommand = next(words, (0, ""))
    is_unread = {"--no-run", "--list", "-h", "--help"} & set(command) or re.search(r"--format[ =]j", harness)
    # Only messages in JSON tell the source of each target.
    given = re.search(r"--message-format[ =](\S+)", " ".join(own))
    if subcommand not in ("test", "t") or is_unread or not punchlist_report.FOLDER:
        leave_to(command)
    added, shows_json = list[str](), bool(given and "json" in given[1])
    if not shows_json:
        added += [
            "--message-format=json-render-diagnostics"
            + (",json-diagnostic-short" if given and given[1] == "short" else "")
        ]
        own = _without(own, "--message-format")
    if punchlist_report.selection() is not None:
        added += [] if "--no-fail-fast" in own else ["--no-fail-fast"]
        os.environ["INSTA_UPDATE"] = "no"
    # A quiet run names no test, so the quieting is done here.
    is_quiet = any(word in _QUIET for word in own) or os.environ.get("CARGO_TERM_QUIET") == "true"
    is_terse = is_quiet or bool(re.search(r" (-q|--quiet|--format[ =]terse)\b", harness))
    os.environ["CARGO_TERM_QUIET"] = "false"
    punchlist_report.hide_from_tests()
    reader = _Reader(is_quiet=is_quiet, is_terse=is_terse, shows_json=shows_json)
    command = [*own[: place + 1], *added, *own[place + 1 :], *_without(command[split:], "--format")]
    code: int = run([word for word in command if word not in _QUIET], reader.hear, with_errors=True)
    reader.end()
    return code


def _without(words: list[str], option: str) -> list[str]:
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if option not in (before, word.partition("=")[0])
    ]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
