"""The changes to a check's environment by which its test runner comes to report."""

import os
import shlex
import sys
from pathlib import Path

from ..executor import Executor, Program

_LEAVE_PATH = 'case $PATH in *"$ours"*) PATH=${PATH%%"$ours"*}${PATH#*"$ours"};; esac'


class Injection:
    def __init__(self, folder: str, executor: Executor, program: Program) -> None:
        self.folder = folder
        self.programs = os.path.join(folder, "injected")
        self.command = program.command
        self.variables = {"PUNCHLIST_REPORTS": folder}
        self._executor, self._program = executor, program

    def extend(self, name: str, value: str, separator: str = os.pathsep) -> None:
        """Put the value before what the variable has."""
        now = {**self._executor.environment, **self._program.variables, **self.variables}.get(name)
        self.variables[name] = separator.join(filter(None, (value, now)))

    def wrap(self, group: str, names: tuple[str, ...], prefix: str) -> None:
        """Have each of these programs on PATH start through a shell line, which gets the program and its arguments."""
        found = {name: path for name in names if (path := self._executor.find(name))}
        if not found or sys.platform == "win32":
            return
        os.mkdir(folder := os.path.join(self.folder, group))
        # A version manager's shim looks along PATH again, and must not come back here.
        leaving = f"ours={shlex.quote(folder + ':')}\n{_LEAVE_PATH}"
        for name, path in found.items():
            script = Path(folder, name)
            script.write_bytes(os.fsencode(f'#!/bin/sh\n{leaving}\n{prefix} {shlex.quote(path)} "$@"\n'))
            script.chmod(0o700)
        self.extend("PATH", folder)

    def program(self) -> Program:
        access = self._program.access
        return self._program._replace(
            command=self.command,
            variables={**self._program.variables, **self.variables},
            access=access._replace(folders=[*access.folders, self.folder]),
        )
