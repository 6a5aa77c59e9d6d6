"""A program's private home folder, with what an agent's CLI needs of the person's."""

import contextlib
import json
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from ...system.files import remove_tree, write_atomically
from ..executor import CliFiles
from .mounts import Mount, is_within, reaching

_LARGEST_LOGIN = 1 << 20  # bytes


class Home:
    def __init__(self, scratch: str, files: CliFiles, stack: contextlib.ExitStack) -> None:
        """It is made in `scratch`. When `stack` closes, refreshed logins are saved."""
        self.path = os.path.realpath(os.path.expanduser("~"))
        self._scratch, self._files = scratch, files
        self.mounts = [Mount("write", path, self._made(path)) for path in self._private_folders()]
        # A CLI's folder is often a link into a repository of dotfiles.
        parents = {os.path.dirname(path) for path in (*files.settings, *files.logins, *files.sessions)}
        self.mounts += [link for parent in parents for link in reaching(parent)[:-1]]
        for path in filter(os.path.exists, files.settings):
            if os.path.isdir(path):
                self.mounts.append(Mount("copy", _real_parent(path), os.path.realpath(path)))
            else:
                self.write(path, Path(path).read_bytes())
        self._logins = [
            stack.enter_context(_login(path, self._made(os.path.dirname(path)))) for path in files.logins
        ]

    def write(self, path: str, content: bytes) -> None:
        target = os.path.join(self._made(os.path.dirname(path)), os.path.basename(path))
        remove_tree(target)  # an earlier run may have left a link among its sessions
        Path(target).write_bytes(content)

    def share_logins(self) -> None:
        """A refresh token serves once, so runs that work side by side must have the new one at once."""
        for login in self._logins:
            login.sync()

    def _private_folders(self) -> list[str]:
        parents = (
            os.path.realpath(os.path.dirname(path)) for path in (*self._files.settings, *self._files.logins)
        )
        elsewhere = (path for path in parents if not is_within(path, self.path))
        return [
            path
            for path in dict.fromkeys((self.path, *elsewhere, *map(_real_parent, self._files.sessions)))
            if path != "/"
        ]

    def _made(self, folder: str) -> str:
        """Where the program's copy of this folder is."""
        kept = {os.path.realpath(path): self._files.kept_at(path) for path in self._files.sessions}
        place = kept.get(os.path.realpath(folder)) or self._scratch + os.path.realpath(folder)
        os.makedirs(place, mode=0o700, exist_ok=True)
        return place


def _real_parent(path: str) -> str:
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _is_refresh(old: bytes, new: bytes) -> bool:
    """A refresh adds no account. In opencode, one can name an address from which settings are fetched."""
    before, after = json.loads(old), json.loads(new)
    if not (after and isinstance(before, dict) and isinstance(after, dict)):
        return False
    return all(key in before for key, value in after.items() if isinstance(value, dict))


class _Login:
    """The program can replace its copy, or the folders above that, with links. So none is followed."""

    def __init__(self, path: str, folder: int) -> None:
        self._path, self._name, self._folder = path, os.path.basename(path), folder
        self._shared: bytes | None = None  # what both last had

    def sync(self) -> None:
        with contextlib.suppress(
            OSError, ValueError
        ):  # one that is absent, or half written, is left for later
            theirs = Path(self._path).read_bytes()
            if theirs != self._shared:
                self._give(theirs)
            elif (ours := self._take()) != theirs and _is_refresh(theirs, ours):
                write_atomically(self._path, [ours])
                self._shared = ours

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            os.remove(self._name, dir_fd=self._folder)

    def _give(self, content: bytes) -> None:
        draft = f"{self._name}.{os.urandom(4).hex()}"
        with open(
            os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=self._folder), "wb"
        ) as file:
            file.write(content)
        os.replace(draft, self._name, src_dir_fd=self._folder, dst_dir_fd=self._folder)
        self._shared = content

    def _take(self) -> bytes:
        with open(
            os.open(self._name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self._folder), "rb"
        ) as file:
            return file.read(_LARGEST_LOGIN) if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else b""


@contextlib.contextmanager
def _login(path: str, folder: str) -> Iterator[_Login]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    login = _Login(path, descriptor)
    try:
        login.sync()
        yield login
    finally:
        login.sync()
        login.remove()
        os.close(descriptor)
