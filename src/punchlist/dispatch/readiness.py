"""The cheap checks before a night: files that tasks or agents need, and that no clone will have."""

import re
from collections.abc import Iterable
from itertools import chain

from .. import git
from ..config import settings
from ..config.schema import Agent
from ..git.repository import Repository
from ..model.task import Task

_OF_INIT = {settings.NAME, "AGENTS.md", ".gitattributes", ".gitignore"}
_WORD = re.compile(r"[\w.@+/-]+")


class Uncommitted:
    """What the checkout has and its commit lacks, as of when this is made."""

    def __init__(self, repository: Repository, checkout: str) -> None:
        options = ("--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
        entries = [(entry[:2], entry[3:]) for entry in git.listed(checkout, "status", *options, "--", ".")]
        own = {
            path.removeprefix(repository.prefix): mark
            for mark, path in entries
            if not repository.is_own(path)
        }
        self.absent = {path for path, mark in own.items() if mark[0] in "?A"}
        self.changed = own.keys() - self.absent

    def worth_naming(self) -> list[str]:
        """Less the files that `init` writes, of which a dispatched agent needs none."""
        return sorted((self.absent | self.changed) - _OF_INIT)

    def named_by(self, task: Task) -> list[str]:
        """The files that its agent would not find."""
        return self._among(self.absent, _texts(task))

    def run_by(self, agent: Agent) -> list[str]:
        """The arguments of its command that it would not find."""
        words = (*agent.command, *agent.acp, *agent.args)
        return sorted(self.absent.intersection(word.removeprefix("./") for word in words))

    def mentioned_in(self, tasks: Iterable[Task], texts: Iterable[str]) -> list[str]:
        """Also those of which an agent would find an older version."""
        return self._among(self.absent | self.changed, chain(texts, *map(_texts, tasks)))

    def _among(self, paths: set[str], texts: Iterable[str]) -> list[str]:
        if not paths:
            return []
        text = "\n".join(texts)
        words = {word.rstrip(".").removeprefix("./") for word in _WORD.findall(text)}
        return sorted(
            path
            for path in paths
            if re.search(r"[./]", path) and path in (words if _WORD.fullmatch(path) else text)
        )


def _texts(task: Task) -> tuple[str, ...]:
    return task.title, task.description, task.acceptance, *task.paths
