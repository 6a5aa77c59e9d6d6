"""Work that the repository's own `pre-commit` or `commit-msg` hook refuses."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from ...execution.executor import Access, Program
from ...execution.folders import Folder
from ...model.errors import Code, Refused
from ...model.submission import Effect, Finding, Flag
from ...system import process
from .work import Trial, Work

_MESSAGE = os.path.join(".git", "COMMIT_EDITMSG")
_HOOKS = {"pre-commit": (), "commit-msg": (_MESSAGE,)}  # each with its arguments
_OUTPUT_KEPT = 4_000  # bytes
_CANNOT_EXECUTE = 126  # a shell's exit code


def applies(work: Work) -> bool:
    return bool(work.submission.files and not work.submission.reverts and _installed(work))


def find(work: Work, trial: Trial) -> Iterator[Finding]:
    """The hooks see the work as `git commit` would show it to them: staged, on its parent."""
    with trial.branch.folders.borrowed("check") as folder:
        folder.check_out(trial.commit)
        folder.make_clone({trial.branch.name: trial.parent})
        # These are written before any program runs here, since one could leave a link in their place.
        if Path(work.repository.hooks).is_relative_to(work.repository.git_folder):
            ours = os.path.join(folder.top, ".git", "hooks")
            shutil.copytree(work.repository.hooks, ours, ignore_dangling_symlinks=True, dirs_exist_ok=True)
        message = Path(folder.top, _MESSAGE)
        message.write_bytes(f"{work.submission.message or work.task.title}\n".encode())
        if folder.set_up(work.settings, trial.cancel):
            return  # its check meets the same failure, and finds out whose fault that is
        for name in _installed(work):
            if finding := _run(work, trial, folder, name):
                yield finding
                return
        if message.is_file() and message.resolve() == message and (edited := message.read_bytes().strip()):
            work.submission = work.submission._replace(message=edited.decode(errors="replace"))


def _installed(work: Work) -> list[str]:
    paths = {name: os.path.join(work.repository.hooks, name) for name in _HOOKS}
    return [name for name, path in paths.items() if os.path.isfile(path) and os.access(path, os.X_OK)]


def _run(work: Work, trial: Trial, folder: Folder, name: str) -> Finding | None:
    hooks, timeout = work.repository.hooks, work.settings.check_timeout
    if Path(hooks).is_relative_to(work.repository.git_folder):
        hooks = os.path.join(".git", "hooks")
    # As git does, a shell runs it at the top, so that it needs no line that names its interpreter.
    up = os.path.relpath(folder.top, folder.path)
    shell = "sh" if sys.platform == "win32" else "/bin/sh"
    command = [shell, "-c", 'cd "$0" && exec "$@"', up, os.path.join(hooks, name), *_HOOKS[name]]
    named = [os.path.join(hooks, each) for each in os.listdir(hooks)] if os.path.isabs(hooks) else []
    program = Program(command, {"GIT_EDITOR": ":"}, timeout=timeout, access=Access(named))
    # A child that another thread forked during the copy has the hook open for writing, which bars it for a moment.
    for pause in (0.0, 0.2, 2.0):
        trial.cancel.wait(pause)
        output = process.Tail(_OUTPUT_KEPT)
        if (ending := folder.executor().run(program, output.add, trial.cancel)) != _CANNOT_EXECUTE:
            break
    if ending == "stopped":
        raise Refused(Code.STOPPED, f"The {name} hook was stopped.")
    if ending == 0:
        return None
    advice = " Commit the work once, with a message that it accepts." if name == "commit-msg" else ""
    text = f"The repository's {name} hook {process.describe(ending, timeout)}.{advice}"
    return Finding(Flag.COMMIT_HOOK, text, Effect.FAIL, output.text)
