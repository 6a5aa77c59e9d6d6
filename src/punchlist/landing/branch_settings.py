"""The settings by which the work on a landing branch is judged: those of the branch from which it was dispatched."""

import json
import os
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from .. import git
from ..config import git_layout
from ..config import settings as settings_file
from ..config.project import Project
from ..config.schema import Settings
from ..model.errors import Code, PunchlistError, Refused
from ..system.files import write_atomically

DETACHED = "HEAD"
_SWITCH_TAKES = 0.1  # seconds. Git changes the files first, and HEAD after them


class _Record(NamedTuple):
    read_on: str  # the branch of the checkout that has the settings, as a ref
    text: str  # of the settings, as they were last read there
    source: str  # the branch from which the work was dispatched. In a linked worktree, that is another
    workers: Sequence[str]  # the dispatchers that may still be working for it


def checked_out(git_folder: str) -> str:
    """The ref that HEAD names there. Every transaction of a dispatch asks, so this runs no git."""
    head = git_layout.text_of(git_folder, "HEAD")
    return head.removeprefix("ref: ") if head.startswith("ref: ") else DETACHED


def checked_out_in(folder: str) -> str:
    return git.ask(folder, "symbolic-ref", "--quiet", "HEAD") or DETACHED


class BranchSettings:
    """They stay in a file on this host, so that no command ever comes from a shared store."""

    def __init__(self, project: Project, branch: str) -> None:
        self._lock = threading.Lock()
        self._git_folder = git.run(project.root, "rev-parse", "--absolute-git-dir")
        self._path = project.in_folder(f"branches/{quote(branch, safe='')}.json")
        stored = git_layout.text_of(self._path)
        self._record = _Record(**json.loads(stored)) if stored else None
        self._branch = branch
        self._worktree = project.worktree
        self._folder = project.settings_folder
        self._had_settings = not stored and any(
            git.blobs_at(project.root, settings_file.NAME, [f"refs/heads/{branch}"])
        )
        self._parsed: tuple[object, Settings] | None = None

    @property
    def source(self) -> str | None:
        return self._record and self._record.source

    def source_elsewhere(self) -> str | None:
        """The name of the branch that the work is for, if that exists and is not checked out."""
        if not self.source or self.source in (DETACHED, checked_out_in(self._worktree)):
            return None
        return self.source.removeprefix("refs/heads/") if git.commit_of(self._worktree, self.source) else None

    @property
    def workers(self) -> Sequence[str]:
        return self._record.workers if self._record else ()

    def begin(self, settings: Settings, source: str, workers: Sequence[str]) -> None:
        """For a dispatch. One that only looks at the work from a detached HEAD leaves the settings as they were."""
        self._require_known()
        here = checked_out(self._git_folder)
        read = self._record[:2] if self._record and here == DETACHED != source else (here, settings.text)
        self._store(_Record(*read, source, workers))

    def __call__(self, found: Settings) -> Settings:
        """The settings that hold, given those that the checkout has now."""
        self._require_known()
        if not (record := self._record) or found.text == record.text:
            return found
        # A file that is gone, as after `git stash -u`, must not let waiting work land with no check.
        if found.text and self._is_on(record.read_on):
            time.sleep(_SWITCH_TAKES)
            if self._is_on(record.read_on):
                self._store(record._replace(text=found.text))
                return found
        if not self._parsed or self._parsed[0] != (record, found.stamp):
            try:
                self._parsed = (record, found.stamp), settings_file.parse(record.text)
            except PunchlistError:  # the person's own file has a fault, which the engine has reported
                if not self._parsed:
                    raise
        return self._parsed[1]._replace(storage_folder=found.storage_folder, board=found.board)

    def _require_known(self) -> None:
        """Release 0.2.0 stored no settings, so only the checkout can say which check its waiting work must pass."""
        if self._record or not self._had_settings:
            return
        if not os.path.exists(os.path.join(self._folder, settings_file.NAME)):
            raise Refused(
                Code.INVALID_SETTINGS,
                f"The work on {self._branch} was dispatched with a {settings_file.NAME}, and this checkout has "
                "none, so it would land with no check. Check out the branch from which you dispatched, and try again.",
            )

    def _is_on(self, source: str) -> bool:
        is_switching = os.path.exists(os.path.join(self._git_folder, "index.lock"))
        return checked_out(self._git_folder) == source and not is_switching

    def _store(self, record: _Record) -> None:
        if record != self._record:
            self._record = record
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            with self._lock:
                write_atomically(self._path, [json.dumps(record._asdict()).encode()])
