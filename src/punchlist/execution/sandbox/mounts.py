"""The files that a sandbox has. Nothing is there unless it is mounted, and a deeper mount lies over a shallower one."""

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Literal, NamedTuple

Kind = Literal["read", "write", "copy", "empty", "link"]  # a "copy" takes writes, and drops them at the end
_MOST_LINKS = 40


class Mount(NamedTuple):
    kind: Kind
    path: str  # inside
    source: str = ""  # outside, or a link's target

    @property
    def is_hosts_own(self) -> bool:
        """Whether it shows the host's files at their own path."""
        return self.kind != "link" and self.source == self.path


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_within_any(path: str, folders: Iterable[str]) -> bool:
    return f"{path}/".startswith(tuple(f"{folder}/" for folder in folders))


def reaching(path: str, kind: Kind = "read") -> list[Mount]:
    """What makes an existing path of the host work inside: each link on the way, and what it leads to."""
    if not os.path.exists(path):
        return []
    links, real, names = list[Mount](), "/", path.split("/")
    while names and len(links) < _MOST_LINKS:
        real = os.path.normpath(os.path.join(real, names.pop(0)))
        if os.path.islink(real):
            links.append(Mount("link", real, target := os.readlink(real)))
            real, names = "/" if os.path.isabs(target) else os.path.dirname(real), target.split("/") + names
    return [*links, Mount(kind, real, real)] if not names else []


class Mounts:
    """At one path, the last that was added counts."""

    def __init__(self, hidden: Iterable[str]) -> None:
        """Nothing that `grant` adds shows what is `hidden`."""
        self._hidden = [os.path.realpath(path) for path in hidden]
        self._by_path: dict[str, Mount] = {}

    def add(self, *mounts: Mount) -> None:
        self._by_path |= {mount.path: mount for mount in mounts}

    def grant(self, mounts: Iterable[Mount]) -> None:
        self.add(*(each for each in mounts if not is_within_any(each.path, self._hidden)))

    def is_grantable(self, path: str, besides: str) -> bool:
        return not is_within_any(path, [each for each in self._hidden if not is_within(besides, each)])

    def above(self, path: str) -> Mount | None:
        """The mount that decides what is at this path."""
        while path and path not in self._by_path:
            path = path.rpartition("/")[0]
        return self._by_path.get(path or "/")

    def shows(self, path: str) -> bool:
        """Whether the host's file at this path is there."""
        return bool((mount := self.above(os.path.realpath(path))) and mount.is_hosts_own)

    def ordered(self) -> list[Mount]:
        for path in self._hidden:
            self._cover(path)
        return sorted(
            filter(self._is_needed, self._by_path.values()),
            key=lambda mount: mount.path.rstrip("/").count("/"),
        )

    def _cover(self, path: str) -> None:
        """The folders on the way become mounts too. Otherwise one could be renamed, and the path made anew."""
        outer = self.above(os.path.dirname(path))
        if not (outer and outer.is_hosts_own):
            return
        if outer.kind == "write":
            if not os.path.lexists(path):
                os.makedirs(path, mode=0o700, exist_ok=True)
            between = (each for each in map(str, PurePath(path).parents) if is_within(each, outer.path))
            self.add(*(Mount("write", each, each) for each in between))
        if path not in self._by_path and os.path.exists(path):
            self.add(Mount("empty", path) if os.path.isdir(path) else Mount("read", path, os.devnull))

    def _is_needed(self, mount: Mount) -> bool:
        outer = self.above(os.path.dirname(mount.path))
        is_shown = outer and outer is not mount and (outer.is_hosts_own or outer.kind == "link")
        return not (
            outer
            and is_shown
            and (mount.kind == "link" or (mount.is_hosts_own and mount.kind == outer.kind == "read"))
        )


def arguments(mounts: Iterable[Mount], *, has_overlays: bool) -> Iterator[str]:
    """For bubblewrap. Without overlays, a copy is read-only."""
    for kind, path, source in mounts:
        if kind == "empty":
            yield from ("--tmpfs", path)
        elif kind == "copy" and has_overlays and os.path.isdir(source):
            yield from ("--overlay-src", source, "--tmp-overlay", path)
        else:
            yield from ({"link": "--symlink", "write": "--bind-try"}.get(kind, "--ro-bind-try"), source, path)
