"""Runs `go test` with `-json`, and prints what it would have printed without."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys

import punchlist_report
from punchlist_command import leave_to, run, show

_SWITCHES = (
    r"[acnvx]|[am]san|artifacts|benchmem|buildvcs|cover|failfast|fullpath|json|linkshared|modcacherw|race"
    r"|short|trimpath|work"
)
_NO_TESTS = {"bench", "c", "fuzz", "h", "help", "list", "n"}
_STATUSES = {"pass": "passed", "fail": "failed", "skip": "skipped"}


def _parse(words: list[str]) -> tuple[dict[str, str], list[int]]:
    """The options, and where the packages stand."""
    options, places, left = dict[str, str](), list[int](), iter(enumerate(words))
    for place, word in left:
        if word in ("-args", "--args", "--"):
            break
        if word.startswith("-"):
            name, has_value, value = word.lstrip("-").removeprefix("test.").partition("=")
            is_switch = re.fullmatch(_SWITCHES, name)
            options[name] = value if has_value else "true" if is_switch else next(left, (0, ""))[1]
        elif not places or places[-1] == place - 1:
            places.append(place)
    return options, places


class _Reader:
    def __init__(self, folders: dict[str, str], options: dict[str, str], *, has_packages: bool) -> None:
        self.writer = punchlist_report.Writer()
        self._finished: dict[str, bool] = {}  # whether each package failed
        self._folders, self._has_packages = folders, has_packages
        self._is_json, self._is_verbose = (options.get(name, "false") != "false" for name in ("json", "v"))
        self._output: dict[str, dict[str, list[str]]] = {}  # by package and test, in the order of starting
        self._statuses: dict[tuple[str, str], str] = {}

    def hear(self, line: str) -> None:
        try:
            event = json.loads(line)
            action, package, test = event["Action"], event.get("Package", ""), event.get("Test", "")
        except (ValueError, LookupError, TypeError):
            show(line)
            return
        text = event.get("Output", "")
        if self._is_json:
            show(line)
        elif self._is_verbose or not package:
            show(text, is_error=not package)
        if not package:
            return
        lines = self._output.setdefault(package, {}).setdefault(test, [])
        if text and not re.match(r"=== [A-Z]+ ", text):
            lines.append(text)
        if action in _STATUSES and test:
            self._write(package, test, _STATUSES[action])
        elif action in _STATUSES:
            self._finish(package, has_failed=action == "fail")

    def has_failed(self) -> bool:
        return any(self._finished.values())

    def _write(self, package: str, test: str, status: str) -> None:
        if self._statuses.get((package, test)) == "failed":  # with -count
            return
        self._statuses[package, test] = status
        parent, _, subtest = test.partition("/")
        names = [f"{parent}[{subtest}]" if subtest else parent] if test else []
        said = (line.strip() for line in self._output[package][test] if "--- FAIL: " not in line)
        message = "\n".join(said) if status == "failed" else ""
        self.writer.test(self._folders.get(package, package), names, status, message)

    def _finish(self, package: str, *, has_failed: bool) -> None:
        tests = [test for test in self._output[package] if test]
        own = self._output[package][""]
        for test in tests:
            if has_failed and (package, test) not in self._statuses:  # the process ended inside it
                self._write(package, test, "failed")
        failed = [test for test in tests if self._statuses.get((package, test)) == "failed"]
        if has_failed and not failed and not re.search(r"\[(build|setup) failed\]", "".join(own)):
            self._write(package, "", "failed")
        self._finished[package] = has_failed
        # Go prints packages in the order in which they started.
        while (first := next(iter(self._output), "")) in self._finished:
            if not (self._is_json or self._is_verbose):
                self._show_package(first)
            del self._output[first]

    def _show_package(self, package: str) -> None:
        output, is_whole = self._output[package], self._finished[package] or not self._has_packages
        own, order = output.pop(""), {test: place for place, test in enumerate(output)}
        for test in sorted(output, key=lambda each: order.get(each.partition("/")[0], 0)) if is_whole else ():
            self._show_briefly(test, output[test], has_failed=self._statuses.get((package, test)) == "failed")
        show("".join(own if is_whole else own[-1:]))

    def _show_briefly(self, test: str, lines: list[str], *, has_failed: bool) -> None:
        """Without -v, the verdict comes before the log, and a test that passes shows only what it printed itself."""
        if has_failed:
            for line in sorted(lines, key=lambda each: "--- FAIL: " not in each):
                show("    " * test.count("/") + (line.lstrip() if "--- FAIL: " in line else line))
        else:
            show("".join(line for line in lines if not line.startswith(("    ", "--- "))))


def main(command: list[str]) -> int:
    found = re.match(r"(--?C(=|\0)[^\0]*\0)?test\0(--?C(=|\0)[^\0]*\0)?", "\0".join(command[1:]) + "\0")
    if not found or not punchlist_report.FOLDER:
        leave_to(command)
    assert found
    count = found[0].count("\0") + 1
    start, words = command[:count], command[count:]
    options, places = _parse(words)
    options = _parse(os.environ.get("GOFLAGS", "").split())[0] | options
    if _NO_TESTS & options.keys() or options.get("json") == "false":
        leave_to(command)
    listing = [
        "list" if word == "test" and start[place - 1] != "-C" else word for place, word in enumerate(start)
    ]
    listing += [
        f"-{name}={options[name]}" for name in ("tags", "mod", "modfile", "overlay") if name in options
    ]
    listing += [
        "-e",
        "-find",
        "-json=false",
        "-f={{.ImportPath}}\t{{.Dir}}",
        *(words[place] for place in places),
    ]
    listed = os.fsdecode(subprocess.run(listing, capture_output=True, check=False).stdout)
    folders = dict(line.split("\t", 1) for line in listed.splitlines() if "\t" in line.strip())
    punchlist_report.hide_from_tests()
    reader = _Reader(folders, options, has_packages=bool(places))
    if (selected := punchlist_report.selection()) is not None:
        wanted = {os.path.dirname(path).partition("/testdata")[0] for path in selected}
        packages = [package for package, folder in folders.items() if os.path.realpath(folder) in wanted]
        if not packages:
            reader.writer.end()
            return 0
        if places and packages != ["command-line-arguments"]:
            words[places[0] : places[-1] + 1] = packages
        # A result from the cache would not show that a test is flaky.
        words = [
            "-count=1",
            "-failfast=false",
            *(each for each in words if not re.match(r"--?(test\.)?failfast", each)),
        ]
    code: int = run([*start, "-json", *words], reader.hear)
    if code and places and reader.has_failed() and options.get("json") != "true":
        show("FAIL\n")
    reader.writer.end()
    return code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
