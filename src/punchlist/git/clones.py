"""Private clones. Each borrows the repository's objects and settings, and shares no ref, stash or hook with it."""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from .. import git
from ..system.files import remove_tree
from .repository import Repository

_TRANSPORT = "punchlist-lands-your-work-so-do-not-push"  # git's refusal shows this name
# An empty prefix matches every address, so every push goes to a transport that is not allowed.
_NO_PUSH = [(f"url.{_TRANSPORT}::.pushinsteadof", ""), (f"protocol.{_TRANSPORT}.allow", "never")]
_NO_UPKEEP = [("gc.auto", "0"), ("maintenance.auto", "false")]


def write_git_folder(path: str, repository: Repository, settings: Iterable[tuple[str, str]] = ()) -> None:
    """The files that make a git folder, less HEAD. Writing them is many times quicker than `git clone`."""
    for name in ("objects/info", "refs/heads", "info", "hooks"):
        os.makedirs(os.path.join(path, name), exist_ok=True)
    lines = (
        _config_entry(*entry) for entry in (*repository.clone_settings, *_NO_PUSH, *_NO_UPKEEP, *settings)
    )
    _write(path, "config", "".join(lines))
    _write(path, "objects/info/alternates", f"{repository.objects}\n")
    for name in ("info/exclude", "info/attributes", "shallow"):
        if os.path.isfile(theirs := os.path.join(repository.git_folder, name)):
            shutil.copyfile(theirs, os.path.join(path, name))


def make(top: str, repository: Repository, index: str, branches: Mapping[str, str]) -> None:
    """Give a checked-out folder a new `.git`, on the first of these branches."""
    path = os.path.join(top, ".git")
    remove_tree(path)
    write_git_folder(
        path, repository, [("core.logAllRefUpdates", "true")]
    )  # the log shows what HEAD has left
    # A branch `a` cannot stand beside a branch `a/b`.
    parents = tuple(
        f" refs/heads/{name.rsplit('/', up)[0]}\n"
        for name in branches
        for up in range(1, name.count("/") + 1)
    )
    _write(
        path,
        "packed-refs",
        "".join(ref for ref in repository.packed_refs().splitlines(True) if not ref.endswith(parents)),
    )
    for name, commit in branches.items():
        _write(path, f"refs/heads/{name}", f"{commit}\n")
    _write(path, "HEAD", f"ref: refs/heads/{next(iter(branches))}\n")
    # The copy keeps the index's time, by which git knows what it must look at again.
    shutil.copy2(index, os.path.join(path, "index"))


def relink(top: str, repository: Repository) -> None:
    """Have a kept clone find the repository's objects again, after the project's folder has moved."""
    path = Path(top, ".git", "objects", "info", "alternates")
    if path.is_file() and not Path(os.fsdecode(path.read_bytes()).strip()).is_dir():
        _write(str(path.parent), path.name, f"{repository.objects}\n")
        storage = dict(repository.clone_settings)["lfs.storage"]
        git.attempt(top, "config", "--file", os.path.join(".git", "config"), "lfs.storage", storage)


def fill_submodules(top: str, persons_top: str, commits: Mapping[str, str]) -> None:
    """Check out, with no network, each submodule that the person has at the commit. The others stay empty."""
    for path, commit in commits.items():
        ours, theirs = os.path.join(top, path), os.path.join(persons_top, path)
        remove_tree(ours)
        os.makedirs(ours)
        if not os.path.exists(os.path.join(theirs, ".git")) or not git.commit_of(theirs, commit):
            continue
        options = ("--quiet", "--shared", "--no-checkout", "--origin=origin")
        settings = (f"--config={key}={value}" for key, value in _NO_PUSH)
        git.run(top, "clone", *options, *settings, "--", theirs, ours)
        if url := git.ask(theirs, "config", "remote.origin.url"):
            git.run(ours, "config", "remote.origin.url", url)
        git.run(ours, "-c", f"core.hooksPath={os.devnull}", "checkout", "--quiet", "--detach", commit)
        if os.path.exists(os.path.join(ours, ".gitmodules")):
            fill_submodules(ours, theirs, gitlinks(git.listed(ours, "ls-files", "--stage")))


def gitlinks(staged: Iterable[str]) -> dict[str, str]:
    """The submodules' commits by path, from the entries of `git ls-files --stage`."""
    entries = (entry.partition("\t") for entry in staged if entry.startswith("160000 "))
    return {path: about.split()[1] for about, _, path in entries}


def _config_entry(key: str, value: str) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    section, _, name = key.rpartition(".")
    section, dot, subsection = section.partition(".")
    return f"[{section}{' ' + quoted(subsection) if dot else ''}]\n\t{name} = {quoted(value)}\n"


def _write(folder: str, name: str, text: str) -> None:
    path = Path(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.fsencode(text))
