"""Reading what an agent did with git in its private clone, to tell whether the folder's files are all of its work."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from .. import git
from ..config.git_layout import text_of
from .repository import Repository

_STOPPED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "sequencer": "cherry-pick",
    "BISECT_LOG": "bisect",
}
_PLAIN_STEPS = ("commit:", "commit (amend):", "commit (initial):")


class AgentGit:
    def __init__(self, repository: Repository, top: str) -> None:
        self._repository = repository
        self._top = top
        self._folder = os.path.join(top, ".git")
        # Were its .git gone, git would look upward and find the person's checkout.
        self._environment = {"GIT_DIR": self._folder, "GIT_WORK_TREE": top, "GIT_LITERAL_PATHSPECS": "1"}

    @property
    def exists(self) -> bool:
        return all(os.path.exists(os.path.join(self._folder, name)) for name in ("HEAD", "objects", "refs"))

    def git(self, *arguments: str, given: str = "") -> str:
        return git.run(self._top, *arguments, env=self._environment, given=given)

    def listed(self, *arguments: str) -> list[str]:
        return git.listed(self._top, *arguments, env=self._environment)

    def signature(self) -> list[str]:
        """Changes whenever git changes anything in the clone, so that an untouched one needs no closer look."""
        files = (path for path in Path(self._folder).rglob("*") if path.is_file())
        return sorted(
            f"{path.relative_to(self._folder)} {path.stat().st_mtime_ns} {path.stat().st_ino}"
            for path in files
        )

    def recover(self) -> None:
        """Clear the locks of a git that was killed, and bring back files that a sparse checkout took away."""
        for lock in Path(self._folder).rglob("*.lock"):
            lock.unlink()
        if os.path.exists(os.path.join(self._folder, "info", "sparse-checkout")):
            git.attempt(self._top, "sparse-checkout", "disable", env=self._environment)

    def stopped_operation(self) -> str | None:
        return next(
            (word for name, word in _STOPPED.items() if os.path.exists(os.path.join(self._folder, name))),
            None,
        )

    def head(self) -> str | None:
        found = git.attempt(self._top, "rev-parse", "--verify", "--quiet", "HEAD", env=self._environment)
        return found.stdout.strip() or None

    def contains(self, commit: str, other: str) -> bool:
        return not git.attempt(
            self._top, "merge-base", "--is-ancestor", other, commit, env=self._environment
        ).returncode

    def has_merged(self) -> bool:
        """Whether it did anything that can leave conflict markers."""
        merging = any(
            os.path.exists(os.path.join(self._folder, name))
            for name in ("MERGE_HEAD", "MERGE_MSG", "AUTO_MERGE")
        )
        steps = any(not message.startswith(_PLAIN_STEPS) for _, message in self._reflog("HEAD"))
        return merging or steps or bool(self.listed("ls-files", "--unmerged"))

    def stashes(self) -> list[str]:
        return [
            line.split()[1] for line in text_of(self._folder, "logs", "refs", "stash").split("\n") if line
        ]

    def commits_left_behind(self, head: str | None, start: str, base: str) -> list[str]:
        """Commits with work that HEAD has moved away from. What was amended or rebased does not count."""
        moved_from = [
            old for old, message in self._reflog("HEAD") if message.startswith(("reset:", "checkout:"))
        ]
        branches = self.git("for-each-ref", "--format=%(objectname)", "refs/heads").split()
        rebased = {
            old for old, message in self._reflog("HEAD") if re.match(r"(rebase|pull).*\(start\)", message)
        }
        persons = {line.partition(" ")[0] for line in self._repository.packed_refs().splitlines()}
        tips = {*moved_from, *branches, start} - rebased - persons - {head, base}
        own = (
            tip for tip in sorted(tips) if tip.strip("0") and (tip == start or not self._repository.has(tip))
        )
        return [tip for tip in own if not (head and self.contains(head, tip))]

    def files_changed_by(self, commit: str, base: str) -> list[str]:
        return self.listed("diff", "--name-only", "--no-renames", f"{base}...{commit}", "--")

    def subjects(self, head: str, start: str) -> list[str]:
        return self.git(
            "log", "--reverse", "--no-merges", "--format=%s", f"{start}..{head}", "--"
        ).splitlines()

    def tracked_though_ignored(self) -> set[str]:
        return set(self.listed("ls-files", "--cached", "--ignored", "--exclude-standard"))

    def copy_out(self, commits: Collection[str], prefix: str) -> None:
        """Put these commits in the person's repository, each under a ref that starts with `prefix`."""
        if commits:
            self.git("update-ref", "--stdin", given="".join(f"update refs/copied/{c} {c}\n" for c in commits))
            options = (
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--no-auto-gc",
                "--recurse-submodules=no",
            )
            specs = (f"+refs/copied/{commit}:{prefix}{commit[:12]}" for commit in commits)
            self._repository.git("-c", "protocol.file.allow=always", "fetch", *options, self._folder, *specs)

    def _reflog(self, name: str) -> list[tuple[str, str]]:
        """The commit that each step left, and what the step was."""
        lines = text_of(self._folder, "logs", name).split("\n")
        return [(line.partition(" ")[0], line.partition("\t")[2]) for line in lines if line]
