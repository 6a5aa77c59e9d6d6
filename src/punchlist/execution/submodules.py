"""What an agent did in submodules and in other repositories inside its folder."""

import os

from .. import git
from ..git.checkout import Checkout
from ..model.errors import some


def statuses(checkout: Checkout) -> dict[str, str]:
    paths = (path for path in checkout.submodules() if not _is_linked(checkout, path))
    return {path: status(os.path.join(checkout.top, path)) for path in paths}


def status(submodule: str) -> str:
    """Empty if it has no edits. In one that was never fetched, every file is an edit."""
    if not _is_repository(submodule):
        return " ".join(sorted(os.listdir(submodule))) if os.path.isdir(submodule) else ""
    options = ("--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
    result = git.attempt(submodule, "status", *options)
    return result.stderr if result.returncode else result.stdout


def unstage_replaced(checkout: Checkout) -> None:
    """Let git see the plain files and the links that have taken the place of a submodule."""
    if recorded := checkout.submodules():
        linked = [path for path in recorded if _is_linked(checkout, path)]
        undeclared = recorded.keys() - _declared(checkout) - set(linked)
        folders = {path: os.path.join(checkout.top, path) for path in undeclared}
        plain = [path for path, inner in folders.items() if not _is_repository(inner) and status(inner)]
        checkout.stage([*linked, *plain], remove=True)


def stage(checkout: Checkout, at_start: dict[str, str], new_repositories: list[str]) -> list[str]:
    """Stage the submodules that moved to a published commit. Gives the reasons why other changes cannot land."""
    recorded, problems = checkout.submodules(), []
    new = {path.rstrip("/") for path in new_repositories}
    if nested := new and new - _declared(checkout):
        problems.append(
            f"The files in {some(f'{path}/' for path in sorted(nested))} cannot land, since that is a git "
            "repository of its own. Remove its .git, or make it a submodule."
        )
    for path in sorted({*recorded, *new - nested}):
        if problem := _stage_one(checkout, path, recorded.get(path), at_start.get(path)):
            problems.append(problem)
    return problems


def _stage_one(checkout: Checkout, path: str, recorded: str | None, at_start: str | None) -> str | None:
    inner = os.path.join(checkout.top, path)
    if not os.path.isdir(inner):
        checkout.stage([path], remove=True)
        return None
    if status(inner) not in ("", at_start):
        return (
            f"The edits in the submodule {path} cannot land. "
            "Undo them, or ask a person to make them in its own repository."
        )
    if not _is_repository(inner) or not (head := git.commit_of(inner)):
        return None
    published = ("--remotes", "--tags") if head == recorded else ("--remotes",)
    own = ("HEAD", "--branches", "--glob=refs/stash*", "--not", *published, *filter(None, [recorded]))
    if commit := git.run(inner, "rev-list", "--max-count=1", "--ignore-missing", *own, "--"):
        return (
            f"The submodule {path} has {commit[:12]}, which only this folder has. Undo that, or ask a person."
        )
    if head != recorded:
        checkout.stage_objects([("160000", head, path)])
    return None


def _declared(checkout: Checkout) -> set[str]:
    found = git.attempt(checkout.top, "config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$")
    return {entry.partition("\n")[2] for entry in found.stdout.split("\0")}


def _is_linked(checkout: Checkout, path: str) -> bool:
    """Git must not be run behind a link, where it would obey any repository's settings."""
    return os.path.islink(os.path.join(checkout.top, path)) or not checkout.is_reached_directly(path)


def _is_repository(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))
