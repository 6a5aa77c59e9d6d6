"""Work whose merge could harm the person's own files. Git replaces whatever it ignores, without a word."""

import os
import posixpath
from collections.abc import Iterator

from ... import git
from ...git.history import LINK, File
from ...model.errors import some
from ...model.submission import Finding, Flag
from .work import Work


def find(work: Work) -> Iterator[Finding]:
    leaving = [new.path for _, new in work.changes if new.mode == LINK and _leaves(work, new)]
    ignored = [path for path in _at_ignored_paths(work) if path not in leaving]
    texts = [f"It adds a link that leaves the repository: {some(leaving)}."] if leaving else []
    texts += (
        [f"It adds something where the person's checkout ignores files: {some(ignored)}."] if ignored else []
    )
    if texts:
        yield work.return_then_hold(
            Flag.LINK,
            " ".join(texts),
            "Take that out of the work. If it must stay, say why and finish again.",
        )


def _leaves(work: Work, link: File) -> bool:
    target = (work.text(link) or "").replace("\\", "/")
    first = posixpath.normpath(posixpath.join(posixpath.dirname(link.path), target)).partition("/")[0]
    return first in ("", "..", ".git") or ":" in first


def _at_ignored_paths(work: Work) -> list[str]:
    top = work.repository.top
    new = [new.path for old, new in work.changes if not old.exists]
    covering = [path for path in new if _holds_ignored_files(top, path)]
    # Git refuses to judge a path beyond a link, so the link is judged in its place.
    asked = {_up_to_link(top, path): path for path in new}
    given = "".join(f"./{path}\0" for path in asked)
    said = git.attempt(top, "check-ignore", "-z", "--stdin", given=given).stdout if asked else ""
    ignored = [asked[path.removeprefix("./")] for path in said.split("\0")[:-1]]
    if any(
        new.name == ".gitignore" for _, new in work.changes
    ):  # it may have lifted the rule, which is honest work
        ignored = [path for path in ignored if os.path.lexists(os.path.join(top, _up_to_link(top, path)))]
    return list(dict.fromkeys((*ignored, *covering)))


def _up_to_link(top: str, path: str) -> str:
    names = path.split("/")
    parents = ("/".join(names[:depth]) for depth in range(1, len(names)))
    return next(
        (
            each
            for each in parents
            if os.path.islink(whole := os.path.join(top, each)) or os.path.isfile(whole)
        ),
        path,
    )


def _holds_ignored_files(top: str, path: str) -> bool:
    """Whether the checkout has a folder there, whose ignored files would go with it."""
    options = ("--others", "--ignored", "--exclude-standard", "--directory", "--", f":(literal){path}")
    return os.path.isdir(os.path.join(top, path)) and bool(git.attempt(top, "ls-files", *options).stdout)
