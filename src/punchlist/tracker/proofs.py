"""Running checks, and looking for the commits and files that proofs name."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from threading import Event

from .. import git
from ..config.project import Project
from ..config.settings import NAME as SETTINGS_FILE
from ..model.errors import CheckFailed, Refused, quote
from ..model.lifecycle import label
from ..model.task import Proof, Task
from ..system import process

OUTPUT_KEPT = 4_000  # bytes
_TASK_VARIABLES = ("PUNCHLIST_TASK", "PUNCHLIST_TITLE")


class UnknownCommit(Refused):
    """This repository does not have the commit, which another may."""


def environment(task: Task | None) -> dict[str, str]:
    """Our environment with the task's variables, less any claim of our own."""
    ours = (*_TASK_VARIABLES, "PUNCHLIST_CLAIM")
    inherited = {name: value for name, value in os.environ.items() if name not in ours}
    return inherited | (dict(zip(_TASK_VARIABLES, (task.id, task.title), strict=True)) if task else {})


class Checks:
    """Runs checks for a batch of tasks: once each, unless it uses the task's variables."""

    def __init__(self, project: Project, wanted: Iterable[str] = (), stop: Event | None = None) -> None:
        self._project = project
        self._stop = stop
        self._wanted = Counter(wanted)
        self._shared: dict[str, Proof] = {}

    def run(self, check: str, task: Task | None) -> Proof:
        """The outcome: `checked` if it passed, else `decayed`."""
        if check not in self._shared and self._wanted[check] > 1 and not self._names_task_variables(check):
            # Without the variables, a check that reads them in some other way cannot pass for one
            # task on behalf of all. If it fails so, and may have read them, each task gets its own run.
            self._shared[check] = self._run(check, None)
        shared = self._shared.get(check)
        holds_for_all = shared and (shared.verdict == "checked" or self._no_file_names_task_variables)
        return shared if shared and holds_for_all else self._run(check, task)

    @cached_property
    def _no_file_names_task_variables(self) -> bool:
        wanted = ("-E", "|".join(_TASK_VARIABLES), "--", ":!*.md", f":!{SETTINGS_FILE}")
        return git.attempt(self._project.worktree, "grep", "--quiet", "--untracked", *wanted).returncode == 1

    def _names_task_variables(self, check: str) -> bool:
        command = self._project.settings.command_of(check)
        texts = [command.encode()]
        for word in re.findall(r"""[^\s'"=;&|<>()]+""", command):
            if os.path.isfile(path := os.path.join(self._project.worktree, word)):
                with open(path, "rb") as script:
                    texts.append(script.read(1 << 20))
        return any(name.encode() in text for name in _TASK_VARIABLES for text in texts)

    def _run(self, check: str, task: Task | None) -> Proof:
        settings, folder = self._project.settings, self._project.worktree
        commit = git.commit_of(folder)
        with tempfile.TemporaryFile() as output:
            ending = process.run(
                settings.command_of(check),
                cwd=folder,
                env=environment(task),
                output=output,
                timeout=settings.check_timeout,
                stop=self._stop,
            )
            tail = process.tail(output, OUTPUT_KEPT)
        if ending == "stopped":
            raise Refused("stopped", f"The check {quote(check)} was stopped.")
        code = ending if isinstance(ending, int) else None
        return Proof("test", check, "checked" if code == 0 else "decayed", check, code, commit, tail)


def outcome(ran: Proof, project: Project) -> str:
    ending: process.Ending = "timeout" if ran.exit_code is None else ran.exit_code
    return f"check {quote(ran.check)} {process.describe(ending, project.settings.check_timeout)}"


def failure(task: Task, ran: Proof, project: Project) -> CheckFailed:
    output = f"\n{ran.output}" if ran.output else ""
    return CheckFailed(
        "check_failed",
        f"{label(task)} is not done: its {outcome(ran, project)}. Fix that and try again.{output}",
    )


def look_up(project: Project, proof: Proof) -> Proof:
    """The proof as `found`, or refused, where it names something that can be looked for."""
    folder = project.worktree
    if proof.kind == "file":
        path = os.path.realpath(os.path.join(folder, proof.value))
        inside = os.path.join(os.path.realpath(folder), "")
        if not (path.startswith(inside) and os.path.exists(path)):
            raise Refused(
                "proof_not_found",
                f"There is no file {quote(proof.value)} in the project. Give its path from the project's root.",
            )
        return proof._replace(value=path.removeprefix(inside).replace(os.sep, "/"), verdict="found")
    if proof.kind == "commit" and git.is_repository(folder):
        commit = git.commit_of(folder, proof.value)
        if not commit:
            raise UnknownCommit(
                "proof_not_found",
                f"There is no commit {quote(proof.value)} in this repository. If it was made elsewhere, "
                "it may just not be fetched.",
            )
        if not git.is_ancestor(folder, commit, "HEAD") and not git.is_on_a_ref(folder, commit):
            raise Refused(
                "proof_not_found", f"No branch or tag leads to the commit {commit[:12]}. Put it on one."
            )
        # A name such as HEAD will mean another commit tomorrow.
        value = proof.value if commit.startswith(proof.value.lower()) else commit
        return proof._replace(value=value, verdict="found")
    return proof
