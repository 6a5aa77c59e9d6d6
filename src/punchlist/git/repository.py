"""The person's repository: its objects, its refs, and the settings that a private clone takes from it."""

import os
import re
import shlex
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from .. import git
from ..config import git_layout
from ..config.project import FOLDER, Project
from ..model.errors import Code, Refused
from ..system.files import draft_of
from . import history, leaks, untracked_files

_STAND_IN = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Punchlist"), ("EMAIL", "punchlist@localhost"))
}
# Settings about the layout of the person's own checkout, or that lead back to it.
_NOT_INHERITED = (
    r"core\.(bare|worktree|repositoryformatversion|sparsecheckout.*|splitindex|fsmonitor)|index\.|include|branch\."
    r"|extensions\.(?!objectformat|partialclone)|remote\..*\.pushurl|url\..*\.pushinsteadof|maintenance\."
)
_GLOBAL = r"user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol)|filter\.lfs\..*"
_DRIVERS = r"filter\.(?!lfs\.).*\.(clean|smudge|process)|merge\..*\.driver"
_PERSONS_REFS = ("refs/heads", "refs/tags", "refs/remotes")
_REFS_KEPT = 60  # seconds
_TRIAL = "refs/punchlist/trial"


class Repository:
    def __init__(self, project: Project, spaces: Sequence[str]) -> None:
        self.root = project.root
        prefix = git.ask(self.root, "rev-parse", "--show-prefix")
        if prefix is None:
            raise Refused(
                Code.NO_REPOSITORY, f"{self.root} is not in a git repository. Run `git init`, and commit."
            )
        git.require_version(self.root)
        self.prefix = prefix  # of the project, within the repository
        self.top = os.path.normpath(os.path.join(self.root, *[os.pardir] * prefix.count("/")))
        self.git_folder = git.run(self.root, "rev-parse", "--path-format=absolute", "--git-common-dir")
        self.objects = os.path.join(self.git_folder, "objects")
        boards = (
            os.path.relpath(project.board_path(space), self.root).replace(os.sep, "/") for space in spaces
        )
        self._own_paths = [prefix + path for path in (FOLDER, *boards)]
        self._refs, self._refs_read = "", float("-inf")
        self._untracked: tuple[untracked_files.Untracked, float] | None = None
        self._secrets: dict[str, bool] = {}

    def is_own(self, path: str) -> bool:
        """Whether this is a board, its draft or part of the store, which are never an agent's work."""
        return any(path in (own, draft_of(own)) or path.startswith(f"{own}/") for own in self._own_paths)

    @cached_property
    def identity(self) -> dict[str, str]:
        """Variables that name the author of our commits, where git has none."""
        known = not any(
            git.attempt(self.root, "var", f"GIT_{role}_IDENT").returncode for role in ("COMMITTER", "AUTHOR")
        )
        return {} if known else _STAND_IN

    @cached_property
    def hooks(self) -> str:
        return git.run(self.top, "rev-parse", "--path-format=absolute", "--git-path", "hooks")

    @cached_property
    def clone_settings(self) -> list[tuple[str, str]]:
        listed = git.listed(self.root, "config", "--local", "--includes", "--list")
        entries = (entry.partition("\n") for entry in listed)
        theirs = [(key, value if has_value else "true") for key, has_value, value in entries]
        storage = git.ask(self.root, "config", "lfs.storage") or "lfs"
        return [
            *((key, value) for key, value in theirs if not re.match(_NOT_INHERITED, key)),
            ("core.repositoryformatversion", "1"),
            ("lfs.storage", os.path.join(self.git_folder, storage)),
        ]

    @cached_property
    def global_settings(self) -> bytes:
        """A `.gitconfig` with who the person is and how they keep their files, and none of their credentials."""
        from .clones import config_text

        entries = (entry.partition("\n")[::2] for entry in git.listed(self.root, "config", "--list"))
        return config_text(each for each in entries if re.fullmatch(_GLOBAL, each[0]))

    @cached_property
    def object_stores(self) -> list[str]:
        """Its own, those that it borrows from, and those of its submodules."""
        borrowed = re.findall(r"(?m)^alternate: (.*)", self.git("count-objects", "-v"))
        modules = (
            str(path)
            for path in Path(self.git_folder, "modules").glob("**/objects")
            if path.with_name("HEAD").exists()
        )
        return [os.path.realpath(path) for path in (self.objects, *borrowed, *modules)]

    @cached_property
    def checkouts(self) -> list[str]:
        return [top for top, _ in git_layout.linked_worktrees(self.git_folder)]

    @cached_property
    def drivers(self) -> list[tuple[str, str]]:
        """The person's filters and merge drivers, made to start in their checkout.

        Git runs them outside the sandbox. In a clone, a script that they name would be the agent's version.
        """
        entries = (entry.partition("\n")[::2] for entry in git.listed(self.root, "config", "--list"))
        commands = ((key, line) for key, line in entries if line and re.fullmatch(_DRIVERS, key))
        enter = f"cd {shlex.quote(self.top.replace('%', '%%'))} || exit 1\n"
        return [
            (key, enter + re.sub(r"""(["']?)(%[OAB])\1""", r'"$OLDPWD"/\2', line)) for key, line in commands
        ]

    def untracked(self) -> untracked_files.Untracked:
        if not self._untracked or time.monotonic() > self._untracked[1] + _REFS_KEPT:
            self._untracked = untracked_files.of(self.top), time.monotonic()
        return self._untracked[0]

    def ignores(self, path: str) -> bool:
        return not git.attempt(self.top, "check-ignore", "--quiet", "--", f"./{path}").returncode

    def packed_refs(self) -> str:
        """The person's branches and tags, as a clone's `packed-refs` has them."""
        if time.monotonic() > self._refs_read + _REFS_KEPT:
            self._refs = self.git("for-each-ref", "--format=%(objectname) %(refname)", *_PERSONS_REFS)
            self._refs_read = time.monotonic()
        return self._refs and f"{self._refs}\n"

    def git(self, *arguments: str, given: str = "") -> str:
        return git.run(self.root, *arguments, env=self.identity, given=given)

    def tip(self, branch: str) -> str | None:
        return git.commit_of(self.root, f"refs/heads/{branch}")

    def branch_in_the_way(self, name: str) -> str | None:
        """Git keeps branches as files, so it cannot have both `a` and `a/b`."""
        others = (
            ref.removeprefix("refs/heads/") for ref in self.refs_under(f"refs/heads/{name.partition('/')[0]}")
        )
        return next(
            (each for each in others if name.startswith(f"{each}/") or each.startswith(f"{name}/")), None
        )

    def has(self, commit: str) -> bool:
        return git.commit_of(self.root, commit) is not None

    def branch_with(self, commit: str) -> str | None:
        """A branch or tag that leads to the commit."""
        options = ("--count=1", "--format=%(refname:short)", f"--contains={commit}")
        return self.git("for-each-ref", *options, *_PERSONS_REFS) or None if self.has(commit) else None

    def contains(self, tip: str, commit: str) -> bool:
        return git.is_ancestor(self.root, commit, tip)

    @property
    def signing(self) -> str:
        """The option by which `git commit-tree` signs as `git commit` would."""
        return (
            "--gpg-sign"
            if git.ask(self.root, "config", "--type=bool", "commit.gpgsign") == "true"
            else "--no-gpg-sign"
        )

    def commit(self, tree: str, message: str, *parents: str, signing: str = "--no-gpg-sign") -> str:
        options = (part for parent in dict.fromkeys(parents) for part in ("-p", parent))
        return self.git("commit-tree", signing, tree, *options, given=f"{message}\n")

    def with_text(self, file: history.File, text: str) -> history.File:
        written = git.raw(
            self.root, "hash-object", "-w", "--stdin", given=text.encode(errors="surrogateescape")
        )
        return file._replace(blob=written.stdout.decode().strip())

    def variant(self, commit: str, parent: str, files: Sequence[history.File]) -> str:
        """A commit on the parent, with the other commit's tree and these files in place of its own.

        `git fast-import` reads only the folders on their way, where an index would have every file.
        """
        tree, parent = self.git("rev-parse", f"{commit}^{{tree}}", parent).split()
        lines = [
            f"commit {_TRIAL}\nmark :1\ncommitter Punchlist <punchlist@localhost> 0 +0000\ndata 8\nA trial",
            f'from {parent}\nM 040000 {tree} ""',
            *(f"D {_quoted(each.path)}" for each in files if not each.exists),
            *(f"M {each.mode} {each.blob} {_quoted(each.path)}" for each in files if each.exists),
            f"\nget-mark :1\nreset {_TRIAL}\n",  # so that no ref is written
        ]
        return git.run(self.top, "fast-import", "--quiet", given="\n".join(lines))

    def changed_files(self, old: str, new: str, *options: str) -> list[str]:
        options = ("-r", "--name-only", "--no-renames", "--ignore-submodules=none", *options)
        return git.listed(self.top, "diff-tree", *options, old, new)

    def has_secret(self, work: str) -> bool:
        """Whether this saved work adds one to its first parent."""
        if work not in self._secrets:
            self._secrets[work] = bool(
                leaks.added(self.top, f"{work}^", history.changes_between(self.top, f"{work}^", work))
            )
        return self._secrets[work]

    def bare_patch(self, base: str, head: str) -> list[str]:
        """The patch, less what depends on the commit that it stands on. `git patch-id` would ignore spaces too."""
        options = ("-r", "--patch", "--binary", "--unified=1", "--no-renames")
        patch = self.git("diff-tree", *options, base or f"{head}^", head)
        return [line for line in patch.split("\n") if not line.startswith(("index ", "@@ "))]

    def update_refs(self, *instructions: str) -> None:
        """All or none, in the words of `git update-ref --stdin`."""
        given = "".join(f"{line}\n" for line in instructions)
        self.git("update-ref", "-m", "punchlist", "--stdin", given=given)

    def refs_under(self, prefix: str) -> dict[str, str]:
        lines = self.git("for-each-ref", "--format=%(refname) %(objectname)", prefix).splitlines()
        return dict(line.split(" ") for line in lines)

    def checkout_of(self, branch: str) -> str | None:
        entries = (entry.split("\n") for entry in self.git("worktree", "list", "--porcelain").split("\n\n"))
        return next(
            (e[0].removeprefix("worktree ") for e in entries if f"branch refs/heads/{branch}" in e), None
        )


def _quoted(path: str) -> str:
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
