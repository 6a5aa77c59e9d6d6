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
_PLAIN_STEPS = ("commit:", "commit (amend):", "commit (initial):", "checkout:")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no")
_DIFF = ("diff", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short")
UNWANTED = "unwanted/"  # starts the name of a tag by which an agent gives a commit up

Change = dict[str, set[str]]  # the lines that were added to each changed file


class AgentGit:
    def __init__(self, repository: Repository, top: str) -> None:
        self._repository = repository
        self._top = top
        self._folder = os.path.join(top, ".git")
        # Were its .git gone, git would look upward and find the person's checkout.
        self._environment = {"GIT_DIR": self._folder, "GIT_WORK_TREE": top, "GIT_LITERAL_PATHSPECS": "1"}

    @property
    def exists(self) -> bool:
        """False also if the agent has put a new repository in the clone's place."""
        return all(map(self._has, ("HEAD", "refs", "objects/info/alternates")))

    def git(self, *arguments: str, given: str = "") -> str:
        return git.run(self._top, *arguments, env=self._environment, given=given)

    def listed(self, *arguments: str) -> list[str]:
        return git.listed(self._top, *arguments, env=self._environment)

    def signature(self) -> list[str]:
        """Changes whenever git changes anything in the clone, so that an untouched one needs no closer look."""
        paths = (os.path.join(folder, name) for folder, _, names in os.walk(self._folder) for name in names)
        found = ((os.path.relpath(path, self._folder), os.lstat(path)) for path in paths)
        return sorted(f"{path} {stat.st_mtime_ns} {stat.st_ino}" for path, stat in found)

    def recover(self) -> None:
        """Clear the locks of a git that was killed, and bring back files that a sparse checkout took away."""
        for lock in Path(self._folder).rglob("*.lock"):
            lock.unlink()
        if self._has("info/sparse-checkout"):
            git.attempt(self._top, "sparse-checkout", "disable", env=self._environment)

    def stopped_operation(self) -> str | None:
        return next((word for name, word in _STOPPED.items() if self._has(name)), None)

    def head(self) -> str | None:
        found = git.attempt(self._top, "rev-parse", "--verify", "--quiet", "HEAD", env=self._environment)
        return found.stdout.strip() or None

    def contains(self, commit: str, other: str) -> bool:
        found = git.attempt(self._top, "merge-base", "--is-ancestor", other, commit, env=self._environment)
        return not found.returncode

    def other_branch_under(self, head: str, start: str) -> str | None:
        """A branch or tag of the person's whose commits, beyond those that the agent was given, HEAD was built on."""
        commits = self.git("rev-list", "--first-parent", head, f"^{start}", "--").split()
        return self._repository.branch_with(commits[-1]) if commits else None

    def has_merged(self) -> bool:
        """Whether it did anything that can leave conflict markers."""
        merging = any(map(self._has, ("MERGE_HEAD", "MERGE_MSG", "AUTO_MERGE")))
        steps = any(not message.startswith(_PLAIN_STEPS) for _, message in self._reflog("HEAD"))
        return merging or steps or bool(self.listed("ls-files", "--unmerged"))

    def branches(self) -> list[str]:
        """The commits of its branches, and of the worktrees that it added, which may be on no branch."""
        heads = (text_of(str(folder), "HEAD").strip() for folder in self._worktrees())
        detached = [head for head in heads if re.fullmatch("[0-9a-f]+", head) and head.strip("0")]
        return [*self.git("for-each-ref", "--format=%(objectname)", "refs/heads").split(), *detached]

    def worktrees_with_changes(self) -> list[str]:
        """The folders that it made with `git worktree add` and that hold uncommitted work."""
        found = []
        for folder in self._worktrees():
            top = os.path.dirname(os.path.normpath(folder / text_of(str(folder), "gitdir").strip()))
            environment = {"GIT_DIR": str(folder), "GIT_WORK_TREE": top}
            if os.path.isfile(os.path.join(top, ".git")):
                entries = git.listed(
                    top,
                    "status",
                    "--porcelain",
                    "--no-renames",
                    "-unormal",
                    "--ignore-submodules=all",
                    env=environment,
                )
                if any(not self._repository.is_own(entry[3:]) for entry in entries):
                    found.append(top)
        return found

    def changed_paths(self, *arguments: str) -> set[str]:
        return set(self.listed(*_DIFF, "--name-only", "--ignore-submodules=all", *arguments, "--"))

    def staged_blobs(self) -> dict[str, str]:
        entries = (entry.partition("\t") for entry in self.listed("ls-files", "--stage"))
        return {path: details.split()[1] for details, _, path in entries}

    def blobs(self, commit: str, is_stash: bool) -> dict[str, str]:
        """By path. A stash has its untracked files in its third parent."""
        trees = [commit, *(self.git("rev-parse", f"{commit}^@").split()[2:] if is_stash else [])]
        entries = (entry.partition("\t") for tree in trees for entry in self.listed("ls-tree", "-r", tree))
        return {path: details.split()[2] for details, _, path in entries}

    def commit_index(self) -> str:
        """Make a commit of the index on top of HEAD, and move no ref."""
        arguments = ("--no-gpg-sign", "-p", "HEAD", "-m", "Save the staged work", self.git("write-tree"))
        return git.run(
            self._top, "commit-tree", *arguments, env={**self._environment, **self._repository.identity}
        )

    def unwanted(self) -> set[str]:
        return set(self.git("rev-list", "--no-walk", f"--tags={UNWANTED}*").split())

    def stashes(self) -> list[str]:
        lines = text_of(self._folder, "logs", "refs", "stash").split("\n")
        return [line.split()[1] for line in lines if line]

    def stashed(self, stash: str) -> Change:
        parents = self.git("rev-parse", f"{stash}^@").split()
        change = self.change(parents[0], stash)
        for untracked in parents[2:]:
            change |= self.change(self.git("hash-object", "-t", "tree", "--stdin"), untracked)
        return change

    def change(self, *revisions: str) -> Change:
        paths = self.listed(*_DIFF, "--name-only", *revisions, "--")
        patch = self.git(*_DIFF, "--unified=0", *revisions, "--")
        # A file whose type has changed has two patches under one heading.
        patches: dict[str, str] = {}
        for part in f"\n{patch}".split("\ndiff --git ")[1:]:
            patches[part.partition("\n")[0]] = part.partition("\n@@")[2]
        added = (
            re.findall(r"^\+(?!<{7} |={7}$|>{7} )(.*\S)", each, re.MULTILINE) for each in patches.values()
        )
        return {path: set(next(added, ())) for path in paths}

    def commits_left_behind(self, head: str | None, start: str, base: str) -> list[str]:
        """Commits with work that HEAD has moved away from. What was amended or rebased does not count."""
        steps = self._reflog("HEAD")
        moved_from = {old for old, message in steps if message.startswith(("reset:", "checkout:"))}
        rebased = {old for old, message in steps if re.match(r"(rebase|pull).*\(start\)", message)}
        persons = {line.partition(" ")[0] for line in self._repository.packed_refs().splitlines()}
        tips = {*moved_from, *self.branches(), start} - rebased - persons - {head, base}
        left = [tip for tip in sorted(tips) if tip.strip("0") and not (head and self.contains(head, tip))]
        return [tip for tip in left if not self._repository.branch_with(tip)]

    def messages(self, start: str) -> list[str]:
        options = (
            "--reverse",
            "--topo-order",
            "--no-merges",
            "--no-show-signature",
            "--ignore-missing",
            "--format=%B",
        )
        return [message.strip() for message in self.listed("log", *options, "HEAD", f"^{start}", "--")]

    def tracked_though_ignored(self) -> set[str] | None:
        """None if the clone has lost its index."""
        if not self._has("index"):
            return None
        return set(self.listed("ls-files", "--cached", "--ignored", "--exclude-standard"))

    def copy_out(self, commits: Collection[str], prefix: str) -> None:
        """Put these commits in the person's repository, each under a ref that starts with `prefix`."""
        if commits:
            self.git("update-ref", "--stdin", given="".join(f"update refs/copied/{c} {c}\n" for c in commits))
            specs = (f"+refs/copied/{commit}:{prefix}{commit[:12]}" for commit in commits)
            self._repository.git("-c", "protocol.file.allow=always", *_FETCH, self._folder, *specs)

    def _worktrees(self) -> list[Path]:
        return sorted(path.parent for path in Path(self._folder).glob("worktrees/*/gitdir"))

    def _has(self, name: str) -> bool:
        return os.path.exists(os.path.join(self._folder, name))

    def _reflog(self, name: str) -> list[tuple[str, str]]:
        """The commit that each step left, and what the step was."""
        lines = text_of(self._folder, "logs", name).split("\n")
        return [(line.partition(" ")[0], line.partition("\t")[2]) for line in lines if line]
