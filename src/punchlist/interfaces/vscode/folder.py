"""The project behind one of the editor's folders, with settings that may change while we run."""

import os
import threading

from ...bootstrap import open_engine
from ...config import settings as settings_file
from ...config.project import DEFAULT_WORKSPACE, Project
from ...tasks import sessions
from ...tasks.context import Context
from ...tasks.engine import Warn
from ..init.file_edits import FileEdits
from . import settings as editor_settings


class Folder:
    """The command line cannot see the editor's storage setting, so that is written to punchlist.toml."""

    def __init__(self, context: Context, warn: Warn) -> None:
        self.root = context.project.root
        self.storage: str | None = None  # the editor's setting, if the user has set it
        self._warn = warn
        self._context = self._open(context.project._replace(marked=True))
        self._spaces: list[str] | None = None
        self._warned: str | None = None
        self._lock = threading.RLock()

    def _open(self, project: Project) -> Context:
        engine = open_engine(project, self._warn)
        engine.shows_notices = True
        return Context.new(engine, DEFAULT_WORKSPACE, "vscode")

    def context(self, *, writes: bool, own: bool = False) -> Context:
        """With `own`, on a connection that no other call uses."""
        with self._lock:
            if self.storage is not None:
                self._align(self.storage, writes=writes, overrule=False)
            return self._open(self._context.project) if own else self._context

    def set_storage(self, storage: str | None) -> None:
        """The user has just changed the setting, so it beats the file."""
        with self._lock:
            self.storage = storage
            self._align("" if storage is None else storage, writes=False, overrule=True)

    def boards(self) -> list[Context]:
        context = self.context(writes=False)
        spaces = self._spaces = self._spaces or sessions.workspaces(context)
        return [context.in_space(space) for space in spaces]

    def forget_boards(self) -> None:
        self._spaces = None

    def _align(self, storage: str, *, writes: bool, overrule: bool) -> None:
        import tomlkit

        old = self._context.project
        path = editor_settings.storage_path(self.root, storage)
        new = old._replace(settings=old.settings._replace(storage_folder=path))
        in_use = any(
            os.path.exists(p)
            for p in (old.folder, *(each.board_path(DEFAULT_WORKSPACE) for each in (old, new)))
        )
        if new == old or not (writes or in_use):
            return
        edits = FileEdits(self.root)
        document = tomlkit.parse(edits.text(settings_file.NAME))
        if "storage_folder" in document and not overrule:
            if self._warned != storage:
                self._warn(
                    f"storage_folder in {settings_file.NAME} differs from the editor's setting, and is used."
                )
            self._warned = storage
            return
        document["storage_folder"] = storage
        edits.set_text(settings_file.NAME, tomlkit.dumps(document))
        if self._context.engine.database.exists():
            with self._context.engine.lock:
                for space in sessions.workspaces(self._context):
                    if os.path.exists(old.board_path(space)) and not os.path.exists(new.board_path(space)):
                        os.renames(old.board_path(space), new.board_path(space))
        edits.save()
