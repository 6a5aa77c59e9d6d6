"""Private clones. Each borrows the repository's objects and settings, and shares no ref, stash or hook with it."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from .. import git
from ..system.files import remove_tree
from .repository import Repository

_TRANSPORT = "punchlist-lands-your-work-so-do-not-push"  # git's refusal shows this name
# An empty prefix matches every address, so every push goes to a transport that is not allowed.
_NO_PUSH = [(f"url.{_TRANSPORT}::.pushinsteadof", ""), (f"protocol.{_TRANSPORT}.allow", "never")]
# The log shows what HEAD has left.
_FOR_AGENTS = [("core.logAllRefUpdates", "true"), ("commit.gpgSign", "false"), ("tag.gpgSign", "false")]
_SECRET = r"(?i)^(credential|http|sendemail|imap|gpg)\.|://[^/]*@|token|password|secret|sshcommand|askpass"
_LOGIN = r"(?<=https://)[^/@]*@|(?<=http://)[^/@]*@"
_NO_UPKEEP = [("gc.auto", "0"), ("maintenance.auto", "false")]


def write_git_folder(
    path: str, repository: Repository, settings: Iterable[tuple[str, str]], objects: str
) -> None:
    """The files that make a git folder, less HEAD. Writing them is many times quicker than `git clone`."""
    for name in ("objects/info", "refs/heads", "info", "hooks"):
        os.makedirs(os.path.join(path, name), exist_ok=True)
    Path(path, "config").write_bytes(config_text((*settings, *_NO_PUSH, *_NO_UPKEEP)))
    _write(path, "objects/info/alternates", f"{objects}\n")
    for name in ("info/exclude", "info/attributes", "shallow"):
        if os.path.isfile(theirs := os.path.join(repository.git_folder, name)):
            shutil.copyfile(theirs, os.path.join(path, name))


def write_settings(path: str, repository: Repository, objects: str) -> None:
    """Those of an agent's clone: the repository's, less its credentials. The queue signs what lands."""
    kept = (
        (key, re.sub(_LOGIN, "", value))
        for key, value in repository.clone_settings
        if not re.search(_SECRET, key)
    )
    is_linked = objects != repository.objects  # then LFS finds the repository's storage beside the objects
    settings = [entry for entry in kept if not (is_linked and entry[0] == "lfs.storage")]
    write_git_folder(path, repository, [*settings, *_FOR_AGENTS], objects)


def borrowed_as(store: str, repository: Repository, objects: str) -> str:
    """The path of one of the repository's object stores that is the same inside a sandbox and outside."""
    is_ours = Path(store).is_relative_to(repository.git_folder)
    return (
        os.path.join(os.path.dirname(objects), os.path.relpath(store, repository.git_folder))
        if is_ours
        else store
    )


def config_text(settings: Iterable[tuple[str, str]]) -> bytes:
    return os.fsencode("".join(_config_entry(*entry) for entry in settings))


def make(top: str, repository: Repository, index: str, branches: Mapping[str, str], objects: str) -> None:
    """Give a checked-out folder a new `.git`, on the first of these branches."""
    path = os.path.join(top, ".git")
    remove_tree(path)
    write_settings(path, repository, objects)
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


def link_objects(folder: str, repository: Repository) -> str:
    """Gives the path by which clones borrow the repository's objects.

    In a sandbox, the repository's own path leads to the clone. And a link can follow a project that is moved.
    """
    if sys.platform == "win32":
        return repository.objects
    link = os.path.join(folder, "repository")
    if os.path.realpath(link) != os.path.realpath(repository.git_folder):
        os.symlink(repository.git_folder, draft := f"{link}.{os.urandom(4).hex()}")
        os.replace(draft, link)
    return os.path.join(link, "objects")


def fill_submodules(
    top: str, persons_top: str, commits: Mapping[str, str], borrowed: Callable[[str], str]
) -> None:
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
            git.run(ours, "config", "remote.origin.url", re.sub(_LOGIN, "", url))
        git.run(ours, "-c", f"core.hooksPath={os.devnull}", "checkout", "--quiet", "--detach", commit)
        alternates = Path(ours, ".git", "objects", "info", "alternates")
        stores = (
            (borrowed(os.path.realpath(store)) for store in os.fsdecode(alternates.read_bytes()).splitlines())
            if alternates.exists()
            else ()
        )
        _write(str(alternates.parent), alternates.name, "".join(f"{store}\n" for store in stores))
        if os.path.exists(os.path.join(ours, ".gitmodules")):
            fill_submodules(ours, theirs, gitlinks(git.listed(ours, "ls-files", "--stage")), borrowed)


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
